"""Agents and MCP servers that ask in the middle of a task."""

import json
import sys
from pathlib import Path

import pytest
from support.project import eventually
from support.servers import calling

AGENT = """
    tools: {count: {description: Counts., run: echo x >> counted}}
    agents: {clerk: {tools: [ask, count]}}
    tasks: [{id: a, agent: clerk, prompt: go, recoverable: false}]
"""


def question(done, task="a"):
    assert done.code == 4, done.err
    return done.json["tasks"][task]["question"]


def test_an_agent_goes_on_from_its_turn_in_a_later_process(project, model):
    model.answer = calling(
        ("ask", {"question": "Which?", "choices": ["red", "blue"]}), ("count", {}), ("ask", {"question": "Why?"})
    )
    first = question(project.run(AGENT, "--record"))
    assert (first["text"], first["schema"], first["asker"]) == ("Which?", {"enum": ["red", "blue"]}, "The agent clerk")
    assert project.ditto("answer", "r", "a", "green").code == 2
    project.ditto("answer", "r", "a", "Blue")
    assert question(project.resume())["text"] == "Why?"
    project.ditto("reject", "r", "a", "--reason", "private")
    told = ["blue", "(nothing)", "Error: the person declined to answer: private"]
    assert json.loads(project.resume().output) == told
    assert (len(model.requests), project.lines("counted")) == (2, ["x"])
    assert json.loads(project.ditto("run", "w.yaml", "--replay", "--json").output) == told
    assert len(model.requests) == 2


def test_a_late_answer_is_not_taken_for_the_next_question(project, model):
    model.answer = calling(("ask", {"question": "Tea?"}), ("ask", {"question": "Delete it all?"}))
    runner = project.start(AGENT, "--wait")
    eventually(lambda: "Tea?" in runner.err)
    project.ditto("answer", "r", "a", "yes")
    eventually(lambda: "Delete it all?" in runner.err)
    assert "has asked a new question" in project.ditto("answer", "r", "a", "yes").err
    project.ditto("answer", "r", "a", "no", "--subject", project.show("a")["subject"])
    assert json.loads(runner.wait().output) == ["yes", "no"]


def test_an_agent_keeps_its_changes_while_it_waits(project, model):
    model.answer = calling(("write_file", {"path": "a.txt", "content": "draft"}), ("ask", {"question": "Good?"}))
    done = project.run(
        "agents: {c: {tools: [write_file, ask]}}\ntasks: [{id: a, agent: c, prompt: go, write_scope: .}]"
    )
    assert question(done) and not (project / "a.txt").exists()
    project.ditto("answer", "r", "a", "yes")
    assert (project.resume().code, project.read("a.txt"), len(model.requests)) == (0, "draft", 2)


def test_a_workflow_may_have_its_own_tool_called_ask(project, model):
    model.answer = calling(("ask", {}))
    done = project.run(AGENT.replace("{count:", "{ask:").replace("ask, count", "ask"))
    assert (done.code, project.lines("counted")) == (0, ["x"])


@pytest.mark.parametrize("protocol", ["old", "new"])
def test_a_server_asks_and_each_answer_reaches_its_own_call(project, model, protocol):
    command = [sys.executable, str(Path(__file__).parent / "support/mcp_asking.py"), protocol]
    project.append("ditto.yaml", f"mcp_servers: {json.dumps({'travel': {'command': command}})}\n")
    model.answer = calling(("book", {"city": "Oslo"}), ("book", {"city": "Rome"}))
    first = question(project.run("agents: {c: {tools: ['mcp:travel']}}\ntasks: [{id: a, agent: c, prompt: go}]"))
    assert (first["text"], first["asker"], project.lines("bookings")) == ("Seats to Oslo?", "The MCP server travel", [])
    assert project.ditto("answer", "r", "a", "seats: many").code == 2
    project.ditto("answer", "r", "a", "seats: 2")
    assert question(project.resume())["text"] == "Seats to Rome?"
    project.ditto("reject", "r", "a")
    assert json.loads(project.resume().output)[0] == "2 to Oslo"
    assert (project.lines("bookings"), len(model.requests)) == (["Oslo:2"], 2)
