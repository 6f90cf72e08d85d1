"""Queries over commits: `history`, and the SQL views."""

import sqlite3

import pytest


@pytest.fixture
def line(project):
    """A commit a day from 2026-03-01, with a step in `gemm` at the 13th."""
    commits = []
    for day in range(1, 25):
        project.env["GIT_COMMITTER_DATE"] = f"2026-03-{day:02}T12:00:00Z"
        commits += project.history([{"gemm": 2.0 if day > 12 else 1.0, "gemm_f16": 3.0, "a": 4.0}])
    project.env["TZ"] = "UTC"
    return commits


def points(project, *words):
    return [(p["benchmark"], p["commit"]) for p in project.json("history", *words)["points"]]


def test_patterns_ranges_and_dates(project, line):
    def gemm(first, end):
        return [("gemm", commit) for commit in line[first:end]]

    assert points(project, "gemm") == gemm(0, 24)
    assert {name for name, _ in points(project, "emm")} == {"gemm", "gemm_f16"}
    assert {name for name, _ in points(project, "*16")} == {"gemm_f16"}
    assert points(project, "gemm", "--range", f"{line[3]}..{line[6]}") == gemm(4, 7)
    assert points(project, "gemm", "--since", "2026-03-05", "--until", "2026-03-06") == gemm(4, 6)
    assert points(project, "gemm", "--last", "2") == gemm(22, 24)
    assert points(project, "--testbed", "H100") == []
    assert "2026-03-31" in project.benchctl("history", "--since", "3/4/26", status=2).stderr


def test_one_series_gets_a_chart_and_several_a_line_each(project, line):
    chart = project.benchctl("history", "gemm").stdout
    assert "─▲─" in chart and f"2026-03-13  {line[12][:8]}   +100%  ▲ step, open" in chart
    overview = project.benchctl("history").stdout.splitlines()
    assert overview[3].split()[:4] == ["gemm", "2.00", "s", "▁" * 12 + "█" * 12]
    project.benchctl("accept", "gemm", "--commit", line[12], "--up-to", "110%", "--reason", "Safer")
    assert "✓ step, accepted: Safer" in project.benchctl("history", "gemm").stdout


def test_an_overview_is_no_flood(project):
    project.history([{f"k{i}": 1.0 for i in range(500)}] * 2)
    assert len(project.benchctl("history").stdout.splitlines()) < 35


def test_other_branches_stay_out(project, line):
    project.git("checkout", "-qb", "side")
    project.history([{"gemm": 9.0}])
    project.git("checkout", "-q", "main")
    assert len(points(project, "gemm")) == 24


def test_csv_imports_back_unchanged(project):
    project.history([{"=1+1": 0.1 + 0.2, "b": 1e-9}, {"=1+1": 7.0}])
    text = project.benchctl("history", "--format", "csv").stdout
    assert ",'=1+1," in text
    project.benchctl("import", project.write("../back.csv", text), "--db", "../other.db")
    assert project.json("history", "--db", "../other.db") == project.json("history")


def test_the_sql_views_hold_every_value(project, line):
    store = sqlite3.connect(project.path / ".benchctl/results.db")
    query = "SELECT commit_id, value, unit, status FROM results WHERE benchmark = 'a' AND counts"
    assert sorted(store.execute(query)) == sorted((commit, 4, "s", "ok") for commit in line)
    assert store.execute("SELECT count(*), min(outcome) FROM runs").fetchone() == (24, "complete")
