"""The manual's commands work, and its links lead somewhere."""

import re
import shlex

import pytest
from machines import no_gpus
from project import BENCHCTL, SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
CMAKE = """cmake_minimum_required(VERSION 3.16)
project(demo CXX)
find_package(benchmark REQUIRED)
add_executable(bench bench.cc)
target_link_libraries(bench benchmark::benchmark_main)
"""
PROGRAM = """#include <benchmark/benchmark.h>
static void gemm(benchmark::State &state) { for (auto _ : state) state.SetIterationTime(%s); }
BENCHMARK(gemm)->UseManualTime();
"""


def scripts(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_line_is_understood(folder, page):
    lines = re.findall(r"^(benchctl [a-z].*)", "".join(scripts(page)), re.M)
    for words in (shlex.split(line, comments=True) for line in lines):
        usage = folder.benchctl(words[1], "--help").stdout
        own = words[: words.index("--")] if "--" in words else words
        for option in (word.split("=")[0] for word in own if word.startswith("--")):
            assert re.search(rf"^  {option}\b", usage, re.M), words


def test_getting_started_ends_in_a_gate_that_fails_a_slowdown(project):
    no_gpus(project)
    project.env["PATH"] = f"{BENCHCTL.parent}:{project.env['PATH']}"
    project.git("remote", "add", "origin", "https://github.example.invalid/team/demo.git")
    project.commit({"CMakeLists.txt": CMAKE, "bench.cc": PROGRAM % 1, ".gitignore": "build*\n"})
    for script in scripts(SOURCE / "docs/getting-started.md"):
        project.call("sh", "-ec", script)
    assert "benchctl ci" in next(project.path.glob(".github/workflows/*")).read_text()

    project.git("init", "-q", "--bare", "../origin.git")
    project.git("remote", "set-url", "origin", project.path.parent / "origin.git")
    project.benchctl("ci", env={"CI": "true"})
    project.commit({"bench.cc": PROGRAM % 2})
    assert "+100%" in project.benchctl("ci", env={"CI": "true"}, status=1).stdout
    [query] = [s for s in scripts(SOURCE / "docs/history.md") if s.startswith("sqlite3")]
    assert (
        "|2.0"
        in project.call("sh", "-c", query.replace("'gemm'", "'bench/gemm/manual_time'")).stdout
    )
