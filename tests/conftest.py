import os

import pytest
from support.project import Project
from support.servers import Model, Server


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    project = Project(folder)
    yield project
    for process in project.started:
        process.end()


@pytest.fixture
def model(project):
    """A loopback model, which the project's ditto.yaml makes the default. Its last key is the provider's."""
    with Model() as server:
        project.write("ditto.yaml", f"model: lab/m\nproviders:\n  lab:\n    base_url: {server.url}/v1\n")
        yield server


@pytest.fixture
def web():
    with Server() as server:
        yield server


@pytest.fixture
def inside(project, monkeypatch):
    """For the Python API: this process works in the project, with its environment."""
    monkeypatch.chdir(project.folder)
    for name in os.environ.keys() - project.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
