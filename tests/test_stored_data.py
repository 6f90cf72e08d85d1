"""Data that a released benchctl stored must open whole. Never change the files in stored/."""

import json
import shutil

import pytest
from project import SOURCE

FORMATS = sorted(SOURCE.glob("tests/stored/*"))


def check(folder, stored):
    for commit, expected in json.loads((stored / "expected.json").read_text()).items():
        shown = folder.json("show", commit)
        for kind in ("results", "runs"):
            assert len(shown[kind]) == len(expected[kind])
            for found, wanted in zip(shown[kind], expected[kind]):
                assert found | wanted == found


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_released_store_opens(folder, stored):
    folder.write(".benchctl/results.db", (stored / "results.db").read_bytes())
    check(folder, stored)
    assert "Stored 1 run" in folder.store({"k": 1.0}).stderr


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_released_records_open(folder, stored):
    shutil.copytree(stored / "remote", folder.path / "remote")
    assert "warning" not in folder.benchctl("sync", "remote").stderr
    check(folder, stored)
