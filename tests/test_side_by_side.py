"""`show --by` lines up the results of several testbeds or variants."""

import csv
import io

import pytest

RESULTS = """suite,variant,testbed,benchmark,metric,value,unit,status
k,"backend=cuda,type=Release",cuda/X,copy,time,2,ms,
k,"backend=cuda,type=Release",cuda/X,copy,rate,100,GB/s,
k,"backend=cuda,type=Debug",cuda/X,copy,time,20,ms,
k,"backend=cuda,type=Release",cuda/X,=only|cuda,time,1,ms,
k,"backend=hip,type=Release",hip/Y,copy,time,3,ms,
k,"backend=hip,type=Release",hip/Y,copy,rate,50,GB/s,
k,"backend=hip,type=Debug",hip/Y,copy,time,,ms,skipped
"""


@pytest.fixture
def stored(project):
    project.benchctl("import", project.write("../results.csv", RESULTS))
    return project


def test_an_axis_that_follows_the_column_does_not_part_rows(stored):
    table = stored.json("show", "--by", "testbed")
    assert table["columns"] == ["cuda/X", "hip/Y"]
    assert {(r["group"], r["benchmark"], r["metric"]): r["ratios"] for r in table["rows"]} == {
        ("type=Release", "copy", "time"): [1, 1.5],
        ("type=Release", "copy", "rate"): [1, 0.5],
        ("type=Debug", "copy", "time"): [1, None],
        ("type=Release", "=only|cuda", "time"): [1, None],
    }


def test_variants_against_a_chosen_one(stored):
    table = stored.json("show", "--by", "variant", "--against", "*cuda*Release", "--metric", "time")
    (row,) = (row for row in table["rows"] if row["benchmark"] == "copy")
    assert dict(zip(table["columns"], row["ratios"])) == {
        "backend=cuda,type=Release": 1,
        "backend=cuda,type=Debug": 10,
        "backend=hip,type=Debug": None,
        "backend=hip,type=Release": 1.5,
    }


def test_people_get_the_gated_metric(stored):
    text = stored.benchctl("show", "--by", "testbed").stdout
    assert "1.50×" in text and "skipped" in text and "GB/s" not in text
    markdown = stored.benchctl("show", "--by", "testbed", "--format", "markdown").stdout
    bars = {line.replace("\\|", "").count("|") for line in markdown.splitlines() if "|" in line}
    assert len(bars) == 1 and "1.50×" in markdown


def test_csv_has_base_units_and_no_formula(stored):
    text = stored.benchctl("show", "--by", "testbed", "--format", "csv").stdout
    rows = {(r["benchmark"], r["metric"]): r for r in csv.DictReader(io.StringIO(text))}
    rate = rows["copy", "rate"]
    assert [float(rate[key]) for key in ("cuda/X", "hip/Y", "ratio hip/Y")] == [1e11, 5e10, 0.5]
    assert rows["'=only|cuda", "time"]["hip/Y"] == ""


def test_mistakes_name_the_choices(stored):
    assert "--by testbed" in stored.benchctl("show", "--by", "card", status=2).stderr
    assert "hip/Y" in stored.benchctl("show", "--by", "testbed", "--against", "Z", status=2).stderr
