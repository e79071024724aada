import pytest
from support.temporal import Cluster


@pytest.fixture
def kind_of_project():
    return Cluster


@pytest.fixture
def project(tmp_path, temporal, kind_of_project):
    (tmp_path / "project").mkdir()
    project = kind_of_project(tmp_path / "project", temporal)
    project.configure()
    yield project
    for process in project.started:
        process.end()
