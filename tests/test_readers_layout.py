"""Text and tables that benchctl.yml describes."""

import json

import pytest
from project import SOURCE


def describe(project, layout):
    suites = {"own": {"run": "true", "layout": layout}}
    project.commit({"benchctl.yml": json.dumps({"suites": suites})})


def read(project, path, status=0):
    project.benchctl("import", "--suite", "own", path, status=status)
    results = project.json("show")["results"]
    return {(r["benchmark"], r["metric"]): (r["value"], r["unit"], r["gated"]) for r in results}


def test_patterns_headings_and_tables_in_one_output(project):
    sample = (SOURCE / "tests" / "samples" / "benchctl.yml").read_text()
    project.commit({"benchctl.yml": sample.replace("  examples:", "  own:")})
    output = "== copy\nn=8: 1.5 ms, 2.5 GB/s; n=9: 2 us, 3 GB/s\n== add\nn=8: 4 s, 1 GB/s\n"
    output += "Size;Benchmark;Value;Unit;Time (ms)\n4;mul;1,234;J;n/a\nall done\n"
    assert read(project, project.write("../output", output)) == {
        ("copy/8", "time"): (1.5e-3, "s", True),
        ("copy/8", "rate"): (2.5e9, "B/s", False),
        ("copy/9", "time"): (2e-6, "s", True),
        ("copy/9", "rate"): (3e9, "B/s", False),
        ("add/8", "time"): (4, "s", True),
        ("add/8", "rate"): (1e9, "B/s", False),
        ("mul/4", "value"): (1.234, "J", True),
    }


def test_a_table_between_spaces_among_prose(project):
    describe(project, {"name": "{kernel}", "values": ["time"]})
    output = "timing each kernel\nkernel  time (us)\n------  ---\ncopy    12.5\nall done\n"
    assert read(project, project.write("../output", output)) == {
        ("copy", "time"): (12.5e-6, "s", True)
    }


def test_a_failure_line_breaks_the_run(project):
    describe(project, {"pattern": r"took (?<value>\S+) (?<unit>\w+)", "failure": "MISMATCH"})
    output = project.write("../output", "took 2 s\nMISMATCH at 7\n")
    assert read(project, output, status=3) == {("value", "value"): (2, "s", True)}


@pytest.mark.parametrize(
    "layout, message",
    [
        ({"pattern": "(?<time>.+)"}, "no group 'value'"),
        ({"pattern": "(?<value>.+)", "name": "{kernel}"}, "no group 'kernel'"),
        ({"values": ["tiem"]}, "output:1: no line has the columns 'tiem'"),
        ({"pattern": r"took (?<value>\S+)"}, "output:2: the comma in '1,234'"),
    ],
)
def test_mistakes_are_named(project, layout, message):
    describe(project, layout)
    output = project.write("../output", "time\ntook 1,234\n")
    assert message in project.benchctl("import", "--suite", "own", output, status=2).stderr


def test_a_spreadsheet_export_with_decimal_commas(project, shared):
    describe(project, {"values": [{"field": "real_time", "unit": "{time_unit}"}]})
    found = read(project, shared / "data/results/csv/themis-decimal-comma.csv")
    value, unit, _ = found["BM_CPUBackend_DistanceComputation/10/1000", "real_time"]
    assert (len(found), value, unit) == (11, pytest.approx(0.0009689301562), "s")


def test_key_and_value_text(project, shared):
    pattern = r"^(?<test>\S+), Bandwidth = (?<value>\S+) (?<unit>\S+),.* Size = (?<size>\d+)"
    describe(project, {"pattern": pattern, "name": "{test}/{size}"})
    found = read(project, shared / "data/results/text/bandwidthtest-shmoo-csv.txt")
    assert (len(found), found["bandwidthTest-H2D-Pinned/1000", "value"]) == (81, (4e8, "B/s", True))


def test_context_keys_join_the_name(project):
    suites = {"own": {"run": "true", "identity": ["size", "trials"]}}
    project.commit({"benchctl.yml": json.dumps({"suites": suites})})
    found = read(project, SOURCE / "tests" / "samples" / "rocrand.json")
    assert all(name.endswith("/manual_time/size:1024/trials:20") for name, _ in found) and found
    other = SOURCE / "tests" / "samples" / "primbench.json"
    assert "no 'trials'" in project.benchctl("import", "--suite", "own", other, status=2).stderr
