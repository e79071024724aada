import pytest
from support.project import preload
from support.temporal import Cluster, DevServer


def pytest_collection_modifyitems(items):
    """A borrowed test runs only its first case, which keeps the suite to a few minutes."""

    def is_further_case(item):
        return (
            item.path.stem.endswith("_on_workers") and hasattr(item, "callspec") and any(item.callspec.indices.values())
        )

    items[:] = [item for item in items if not is_further_case(item)]


def pytest_collection_finish(session):
    if any("temporal" in item.fixturenames for item in session.items):
        preload("ditto.workers.executor", "ditto.workers.service")


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    with DevServer(tmp_path_factory.mktemp("temporal")) as server:
        yield server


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
