"""The stub policy of `check`."""

import pytest

STUB = "BENCHMARK(BM_Gemm_GPUDisabled);\n"
TAGS = "// Deadline: 2099-01-31 | Issue: #12\n"


def check(folder, source, status=0, policy=""):
    config = f"suites: {{a: {{run: ./a}}}}\nstubs:\n  paths: 'bench/**'\n  {policy}\n"
    folder.write("benchctl.yml", config)
    folder.write("bench/gemm.cpp", source)
    return folder.benchctl("check", status=status)


@pytest.mark.parametrize(
    "source",
    [
        "",
        "BENCHMARK(BM_Gemm);\n",
        TAGS + STUB,
        TAGS + STUB + STUB,
        STUB + TAGS,
        (TAGS + "void f() {}\n" + STUB + "\n") * 2,
        (STUB[:-1] + TAGS + "\n").replace("\n", "\r\n") * 2,
        "// deadline: v1.9.0\n// issue: GPU-7\n" + STUB,
    ],
)
def test_marked_stubs_pass(folder, source):
    done = check(folder, source)
    assert f"Disabled benchmarks: {source.count('Disabled')}," in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize(
    "source, message",
    [
        (STUB, "bench/gemm.cpp:1: a disabled benchmark has no deadline and no issue tag"),
        ("// Issue: #1\n" + STUB, "gemm.cpp:2: a disabled benchmark has no deadline\n"),
        ("// Deadline: 2099-01-01 | Issue: #\n" + STUB, "has no issue tag"),
        (TAGS + STUB + "\n" + STUB, "gemm.cpp:4: a disabled benchmark has no deadline"),
        (TAGS.replace("01-31", "02-30") + STUB, "cannot read the deadline '2099-02-30'"),
        (TAGS.replace("2099-01-31", "1/2/2020") + STUB, "cannot read the deadline"),
    ],
)
def test_unmarked_stubs_fail(folder, source, message):
    assert message in check(folder, source, status=2).stderr


@pytest.mark.parametrize("deadline", ["2020-01-31", "2020/1/5", "2020-02", "2020-Q4", "Q1 2020"])
def test_an_expired_deadline_only_warns(folder, deadline):
    warning = check(folder, TAGS.replace("2099-01-31", deadline) + STUB).stderr
    assert f"gemm.cpp:2: a disabled benchmark is past its deadline of {deadline}" in warning


def test_patterns_are_configurable(folder):
    policy = "disabled: '#\\[ignore'\n  deadline: 'until '\n  issue: 'JIRA-\\d+'"
    assert "past" in check(folder, "#[ignore] // JIRA-1, until 2020-01-01", policy=policy).stderr
    check(folder, "#[ignore] " + TAGS, status=2, policy=policy)


def test_paths_that_match_nothing_are_an_error(folder):
    folder.write("benchctl.yml", "stubs: {paths: bench/*.cpp}")
    assert "match no file" in folder.benchctl("check", status=2).stderr
