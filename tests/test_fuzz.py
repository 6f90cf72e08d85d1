"""A short seeded run of each fuzz target. FUZZ_SECONDS=600 makes it a search instead."""

import gzip
import io
import os
import shutil
import tarfile

import pytest
from project import SOURCE

pytestmark = pytest.mark.slow

SAMPLES = SOURCE / "tests" / "samples"
BUILD = SOURCE / "build-fuzz"


def result_files(_project):
    return [path.read_bytes() for path in sorted(SAMPLES.glob("*.*")) if path.suffix != ".yml"]


def configurations(_project):
    paths = [SAMPLES / "benchctl.yml", *sorted(SOURCE.glob("workflows/examples/**/benchctl.yml"))]
    return [path.read_bytes() for path in paths]


def records(project):
    files = [SAMPLES / name for name in ("worker.json", "gbench.txt", "plain.csv")]
    project.benchctl("import", *files, status=3)
    (project.path.parent / "remote").mkdir()
    project.benchctl("sync", "../remote")
    packed = [path.read_bytes() for path in sorted(project.path.parent.glob("remote/**/*.gz"))]
    return packed + [gzip.decompress(file) for file in packed]


def bundles(_project):
    seeds = []
    for layout in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        for name, kind in [
            ("bin/" + "long" * 30, tarfile.REGTYPE),
            ("a/../../out", tarfile.REGTYPE),
            ("link", tarfile.SYMTYPE),
            ("link", tarfile.LNKTYPE),
            ("folder", tarfile.DIRTYPE),
        ]:
            file = io.BytesIO()
            first, second = tarfile.TarInfo(name), tarfile.TarInfo("link/file")
            first.type, first.linkname, second.size = kind, ".." * (name == "link"), 4
            with tarfile.open(fileobj=file, mode="w", format=layout) as tar:
                tar.addfile(first)
                tar.addfile(second, io.BytesIO(b"data"))
            seeds.append(file.getvalue()[:4096])
    return seeds


SEEDS = {"readers": result_files, "config": configurations, "record": records, "bundle": bundles}


def build(project, target):
    """Test processes share one build folder, and take turns in it."""
    BUILD.mkdir(exist_ok=True)
    locked = ("flock", BUILD / "lock", "cmake")
    options = ("-DCMAKE_C_COMPILER=clang-14", "-DCMAKE_C_FLAGS_RELEASE=-O1", "-DBENCHCTL_FUZZ=ON")
    project.call(*locked, "-S", SOURCE, "-B", BUILD, "-G", "Ninja", *options, timeout=None)
    project.call(*locked, "--build", BUILD, "--target", f"fuzz-{target}", timeout=None)
    return BUILD / "tests" / "fuzz" / f"fuzz-{target}"


@pytest.mark.parametrize("target", SEEDS)
def test_nothing_is_found(project, target):
    if not shutil.which("clang-14"):
        pytest.skip("clang-14 is not installed")
    seeds = SEEDS[target](project)
    assert seeds
    for index, seed in enumerate(seeds):
        project.write(f"corpus/{index}", seed)

    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=20000"]
    done = project.call(
        build(project, target),
        *length,
        "-max_len=8192",
        "-timeout=60",
        f"-artifact_prefix={BUILD}/",
        "corpus",
        env={"G_SLICE": "always-malloc"},
        errors="replace",
        status=None,
        timeout=None,
    )
    print(done.stderr[-6000:])
    assert done.returncode == 0
