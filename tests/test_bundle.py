"""`build --bundle` and `run --bundle`."""

import gzip
import json
import random
import shutil
import tarfile

import pytest
from project import Project

PRINTS = "#!/bin/sh\necho benchmark,value,unit; echo copy,$VALUE,s\n"
LIBRARY = "int value(void) { return VALUE; }"
PROGRAM = r"""#include <stdio.h>
int value(void);
int main(void) { printf("benchmark,value,unit\ncopy,%d,s\n", value()); }"""


@pytest.fixture
def runner(tmp_path):
    """Another machine's empty folder."""
    return Project(tmp_path / "far away" / "é")


def values(project, *options):
    results = project.json("show", *options)["results"]
    return {(row["variant"], row["benchmark"]): row["value"] for row in results}


def pack(project, *options, **call_options):
    bundle = project.path.parent / "out" / "bundle.tar.gz"
    project.benchctl("build", "--bundle", bundle, *options, **call_options)
    return bundle


def test_each_cell_keeps_its_own_programs_and_libraries(project, runner):
    config = """suites:
      own:
        matrix: {value: [2, 3]}
        backend: cpu
        build: |
          mkdir -p build ../elsewhere
          cc -shared -DVALUE=${matrix.value} value.c -o ../elsewhere/libvalue.so
          cc bench.c -L../elsewhere -lvalue -Wl,-rpath,"$PWD/../elsewhere" -o build/bench
        run: cd build && ./bench
        env: {LD_LIBRARY_PATH: /nowhere}
    """
    commit = project.commit({"benchctl.yml": config, "value.c": LIBRARY, "bench.c": PROGRAM})
    bundle = pack(project)
    shutil.rmtree(project.path)
    shutil.rmtree(project.path.parent / "elsewhere")
    with tarfile.open(bundle) as tar:
        assert [name for name in tar.getnames() if "/lib/" in name] == [
            "0/lib/libvalue.so",
            "1/lib/libvalue.so",
        ]

    runner.benchctl("run", "--bundle", bundle, env={"PATH": "/nowhere"})
    assert values(runner, "--commit", commit) == {("value=2", "copy"): 2, ("value=3", "copy"): 3}
    assert not any((runner.path / ".benchctl/bundles").iterdir())


def test_results_belong_to_the_commit_and_the_edits_that_were_built(project):
    config = "remeasure_budget: 0\nsuites: {own: {run: sh bench.sh, env: {VALUE: 5}}}"
    built = project.commit({"benchctl.yml": config, "bench.sh": PRINTS})
    bundle = pack(project)
    project.commit({"benchctl.yml": config.replace("5", "7")})
    project.benchctl("run", "--bundle", bundle)
    assert values(project, "--commit", built) == {("", "copy"): 5}
    project.benchctl("gate", status=3)

    project.write("bench.sh", PRINTS + "# edited")
    pack(project)
    project.git("checkout", ".")
    project.benchctl("run", "--bundle", bundle)
    project.benchctl("gate", status=3)


def test_listed_files_keep_their_modes_and_their_places(project, runner):
    config = """suites:
      own:
        run: ../bin/bench >out/results.csv
        results: out/results.csv
        bundle: [data, '../**/*.bin']
        signals: {size: ../bin/bench, build_time: true}
        build: 'true'
    """
    script = "#!/bin/sh\necho benchmark,value,unit; stat -c %n,%a,s data/* ../*.bin"
    project.write("bin/bench", script, 0o755)
    project.write("benchmarks/data/é a", "", 0o640)
    project.write("weights.bin", "x", 0o400)
    project.commit({"benchmarks/benchctl.yml": config})
    runner.benchctl("run", "--bundle", pack(project, "--config", "benchmarks/benchctl.yml"))
    found = {name: value for (_, name), value in values(runner).items()}
    assert found.pop("build") > 0
    assert found == {"data/é a": 640, "../weights.bin": 400, "../bin/bench": len(script)}


def test_a_failed_build_travels_and_a_cell_that_is_not_there_is_refused(project, runner):
    config = """suites:
      good: {run: sh bench.sh, env: {VALUE: 1}}
      bad: {build: exit 7, run: sh bench.sh}
      other: {run: sh bench.sh}
    """
    project.commit({"benchctl.yml": config, "bench.sh": PRINTS})
    bundle = pack(project, "good", "bad", status=3)
    assert "exited with status 7" in runner.benchctl("run", "--bundle", bundle, status=3).stdout
    assert values(runner) == {("", "copy"): 1}
    for choice in (["other"], ["good", "other"], ["--cell", "other"]):
        refusal = runner.benchctl("run", "--bundle", bundle, *choice, status=2).stderr
        assert "built without the cell 'other'" in refusal


def test_a_bundle_does_not_pack_itself_or_files_from_outside(project):
    project.commit({"benchctl.yml": "suites: {own: {run: sh b, bundle: ['**']}}", "b": PRINTS})
    for _ in range(2):
        project.benchctl("build", "--bundle", "all.tar.gz")
    with tarfile.open(project.path / "all.tar.gz") as tar:
        assert not any("all.tar" in name for name in tar.getnames())

    project.write("../secret", "")
    project.commit({"benchctl.yml": "suites: {own: {run: sh b, bundle: ../secret}}"})
    assert "outside" in project.benchctl("build", "--bundle", "new.tar.gz", status=2).stderr
    assert not list(project.path.glob("new.*"))


def header(name, **fields):
    entry = tarfile.TarInfo(name)
    for key, value in fields.items():
        setattr(entry, key, value)
    return entry.tobuf(tarfile.GNU_FORMAT)


def manifest(**fields):
    text = json.dumps({"version": 1, "commit": "a" * 40, "cells": {}} | fields).encode()
    return header("bundle.json", size=len(text)) + text.ljust(512, b"\0")


REFUSED = {
    "climbs out": (header("0/../../../../escaped"), "not a plain file inside"),
    "absolute": (header("/proc/self/cwd/escaped"), "not a plain file inside"),
    "link": (header("a", type=tarfile.SYMTYPE, linkname="../../.."), "not a plain file inside"),
    "hard link": (header("a", type=tarfile.LNKTYPE, linkname="../.gitignore"), "not a plain file"),
    "pipe": (header("a", type=tarfile.FIFOTYPE), "not a plain file inside"),
    "long name": (header("a/" * 3000), "not a bundle|not a plain file"),
    "twice": (header("a") * 2, "exists"),
    "huge": (header("a", size=1 << 40), "more than 16 GiB"),
    "many": (header("a", type=tarfile.DIRTYPE) * 100001, "more than 100000 files"),
    "no manifest": (header("a"), "not a bundle"),
    "folder outside": (manifest(folder="../.."), "not a bundle"),
    "newer": (manifest(version=2), "newer benchctl"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_archive_is_refused(runner, kind):
    content, messages = REFUSED[kind]
    bundle = runner.write("bundle.tar.gz", gzip.compress(content + bytes(1024), 1))
    refusal = runner.benchctl("run", "--bundle", bundle, status=2).stderr
    assert any(message in refusal for message in messages.split("|")), refusal
    assert not list(runner.path.parent.rglob("escaped"))
    assert not any((runner.path / ".benchctl/bundles").iterdir())


def test_a_damaged_bundle_is_never_run(project, runner):
    project.commit({"benchctl.yml": "suites: {own: {run: sh b, env: {VALUE: 1}}}", "b": PRINTS})
    whole = gzip.compress(gzip.decompress(pack(project).read_bytes()), compresslevel=0)
    chance = random.Random(1)
    for _ in range(15):
        at = chance.randrange(16, len(whole))
        flipped = bytearray(whole)
        flipped[at] ^= 1
        for damaged in (whole[:at], bytes(flipped)):
            runner.benchctl("run", "--bundle", runner.write("b.tar.gz", damaged), status=2)
    runner.benchctl("run", "--bundle", runner.write("b.tar.gz", whole))
