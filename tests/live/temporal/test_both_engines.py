"""The behavioural tests of the local engine, run again with all their work done by two workers."""

import runpy
from pathlib import Path

import pytest
from support.temporal import Staffed

pytestmark = pytest.mark.live

MODULES = (
    *("commands", "http", "prompts", "tools", "mcp", "fan_out", "adapting", "leader", "verified", "confinement"),
    *("budget", "cleanup", "failure", "secrets"),
)
LOCAL_ONLY = {}


@pytest.fixture
def kind_of_project():
    return Staffed


for module in MODULES:
    for name, value in runpy.run_path(Path(__file__).parents[2] / f"test_{module}.py").items():
        if name.startswith("test_") and name not in LOCAL_ONLY:
            globals()[f"test_{module}_{name.removeprefix('test_')}"] = value
        elif type(value) is type(kind_of_project):  # a fixture
            globals()[name] = value
