"""`init` writes a file that works."""

from suites import without_gpus  # noqa: F401
from suites import stored


def test_init_finds_cmake_targets_however_they_are_made(project):
    project.write("a.c", '#include <stdio.h>\nint main() { puts("benchmark,value,unit\\na,1,s"); }')
    project.write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.16)
        project(p C)
        foreach(name app bench_a)
          add_executable(${name} a.c)
        endforeach()
        add_subdirectory("my kernels")
        add_subdirectory(third_party)""",
    )
    project.write(
        "my kernels/CMakeLists.txt",
        "add_executable(speed ../a.c)\ntarget_link_libraries(speed benchmark)",
    )
    project.write("third_party/CMakeLists.txt", "add_executable(their_bench ../a.c)")
    project.benchctl("init")
    assert not (project.path / "build").exists()
    project.benchctl("run")
    assert set(stored(project)) == {"bench_a/a", "speed/a"}


def test_init_finds_cargo_and_pytest_benchmarks(project):
    project.write("Cargo.toml", "[workspace]\n")
    project.write("crates/a/benches/speed.rs", "")
    project.write("tests/test_plain.py", "def test_a():\n    pass\n")
    for name in ("tests/test_it's fast.py", ".venv/lib/site-packages/x/test_theirs.py"):
        project.write(name, "def test_a(\n    benchmark,\n):\n    benchmark(int)\n")
    project.benchctl("init")
    assert [cell["run"][""] for cell in project.json("check")["cells"]] == [
        "cargo bench --workspace",
        "python3 -m pytest --benchmark-only 'tests/test_it'\\''s fast.py'",
    ]


def test_init_falls_back_on_the_bundled_suite_and_replaces_nothing(project):
    project.write("CMakeLists.txt", "message(FATAL_ERROR no-toolkit)")
    assert "no-toolkit" in project.benchctl("init").stderr
    assert [cell["id"] for cell in project.json("check")["cells"]] == ["bundled"]

    mine = project.write("benchctl.yml", "suites: {mine: {run: x}}")
    project.benchctl("init")
    assert mine.read_text() == "suites: {mine: {run: x}}"
