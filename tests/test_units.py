"""Runs the C tests in unit/."""

import pytest
from project import BUILD, SOURCE


@pytest.mark.parametrize("name", sorted(path.stem for path in SOURCE.glob("tests/unit/*.c")))
def test_unit(folder, name):
    folder.call(BUILD / "tests" / f"unit-{name}")
