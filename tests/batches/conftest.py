import pytest
from batches.setting import QUICK_TIMES, STAND_INS, serving


@pytest.fixture(autouse=True)
def quick_times(monkeypatch):
    for name, seconds in QUICK_TIMES.items():
        monkeypatch.setattr(f"ditto.executors.batches.{name}", seconds)


@pytest.fixture(params=STAND_INS)
def api(request):
    return request.param


@pytest.fixture
def provider(api, project, inside):
    """Each stand-in in turn."""
    with serving(api, project) as server:
        yield server


@pytest.fixture
def openai(project, inside):
    with serving("responses", project) as server:
        yield server


@pytest.fixture
def anthropic(project, inside):
    with serving("anthropic", project) as server:
        yield server
