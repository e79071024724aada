"""The research example, through the real filesystem server from npm."""

import os
import shutil

import pytest
from support.project import EXAMPLES
from support.servers import Say

pytestmark = pytest.mark.live


def test_the_researcher_reads_through_mcp(project, model):
    settings = project.read("ditto.yaml")
    shutil.copytree(EXAMPLES / "research", project.folder, dirs_exist_ok=True)
    project.append("ditto.yaml", settings)
    turns = iter(
        [
            ("list_directory", {"path": "."}),
            ("read_text_file", {"path": "../ditto.yaml"}),
            ("read_text_file", {"path": "spring.md"}),
        ]
    )
    model.answer = lambda asked: (
        Say(calls=[call]) if (call := next(turns, None)) else {"answer": asked.last, "sources": []}
    )
    npm_settings = {name: value for name, value in os.environ.items() if name.lower().startswith(("npm_", "node_"))}
    done = project.spawn("run", "research.yaml", "--json", env=npm_settings).wait(300)
    assert "above 14 degrees" in done.output["answer"]
    assert "spring.md" in model.requests[1].last and model.requests[2].last.startswith("Error")
