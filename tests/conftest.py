import itertools
import os
import signal

import pytest
from support.both_engines import also_runs_on_workers, is_on_workers, without_further_cases_on_workers
from support.project import Project, preload
from support.servers import Model, Server
from support.temporal import DevServer, ProjectWithWorkers


def pytest_configure():
    # A shell starts `pytest &` with Ctrl-C ignored, and every process that a test starts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_generate_tests(metafunc):
    if also_runs_on_workers(metafunc.definition):
        places = [pytest.param("local", id=pytest.HIDDEN_PARAM), pytest.param("workers", marks=pytest.mark.live)]
        metafunc.parametrize("where_work_runs", places, indirect=True)


@pytest.hookimpl(tryfirst=True)  # before -k and -m, so that they cannot change which case is the first
def pytest_collection_modifyitems(items):
    items[:] = without_further_cases_on_workers(items)


def pytest_collection_finish(session):
    if any("temporal" in item.fixturenames or is_on_workers(item) for item in session.items):
        preload("ditto.workers.executor", "ditto.workers.service")


@pytest.fixture(autouse=True)
def where_work_runs(request):
    """Either "local" or "workers". support/both_engines.py says which tests get both."""
    return getattr(request, "param", "local")


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    with DevServer(tmp_path_factory.mktemp("temporal")) as server:
        yield server


@pytest.fixture
def project(request, tmp_path, where_work_runs):
    folder = tmp_path / "project"
    folder.mkdir()
    if where_work_runs == "workers":
        project = ProjectWithWorkers(folder, request.getfixturevalue("temporal"))
        project.configure()
    else:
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
def run(project, model):
    """Starts a new run of w.yaml, and notes on its result how many calls it made."""

    def run(*arguments, **options):
        before = len(model.requests)
        done = project.ditto("run", "w.yaml", "--json", *arguments, **options)
        done.calls = len(model.requests) - before
        return done

    return run


@pytest.fixture
def numbered(model):
    """The model's replies are 1, 2, 3 and so on."""
    numbers = itertools.count(1)
    model.answer = lambda asked: str(next(numbers))


@pytest.fixture
def web():
    with Server() as server:
        yield server


@pytest.fixture
def inside(project, monkeypatch, where_work_runs):
    """For the Python API: this process works in the project, with its environment."""
    monkeypatch.chdir(project.folder)
    for name in os.environ.keys() - project.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    if where_work_runs == "workers":
        project.start_workers()
