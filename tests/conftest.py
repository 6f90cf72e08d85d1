"""Fixtures that drive the real program in scratch repositories."""

import pytest
from git_server import GitServer
from project import SHARED, Project


@pytest.fixture
def folder(tmp_path):
    """An empty folder outside any repository."""
    return Project(tmp_path / "project")


@pytest.fixture
def project(folder):
    """A repository with one commit on main."""
    folder.git("init", "-qb", "main")
    folder.commit()
    return folder


@pytest.fixture
def shared():
    """The folder of public sample data that may lie beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared/data is not here")
    return SHARED


@pytest.fixture
def git_server(tmp_path):
    """An empty repository served over HTTP."""
    with GitServer(tmp_path / "server") as server:
        yield server
