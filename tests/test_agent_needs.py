"""An agent that lacks its program or a write scope is reported before anything is paid for."""

import pytest

import ditto

MISSING = "agents:\n  coder: {command: [no-such-coder]}\ntasks:\n"
FIX = "  - {id: fix, agent: coder, prompt: Fix it, context: []}\n"


def test_a_missing_program_is_found_before_a_model_is_asked(project, model):
    done = project.run(MISSING + "  - {id: think, prompt: Think}\n" + FIX + "  - {id: later, run: 'true'}\n")
    assert (done.code, model.requests) == (2, [])
    assert "w.yaml:2:" in done.err and "the program `no-such-coder`, which was not found" in done.err
    assert project.ditto("plan", "w.yaml").code == 0


def test_a_program_that_an_earlier_command_may_install_is_reported_when_it_is_needed(project):
    done = project.run(MISSING + "  - {id: install, run: 'true'}\n  - {id: between, value: 1}\n" + FIX)
    assert done.failures == {"fix": "MODEL_FAILED"}
    assert "the program `no-such-coder` of agent `coder` was not found" in done.err


def test_a_program_that_may_not_be_needed_does_not_stop_the_run(project):
    assert project.run(MISSING + FIX.replace("}", ", when: 1 > 2}")).code == 0


@pytest.mark.parametrize(
    ("tools", "task", "warnings"),
    [
        ("edit_file", "agent: a, prompt: p", 1),
        ("write_file", "agent: a, prompt: p, for_each: [1]", 1),
        ("shell", "agent: a, prompt: p, verify: [{run: 'true'}]", 1),
        ("shell", "agent: a, prompt: p, verify: [{that: output | length > 0}]", 0),
        ("edit_file", "agent: a, prompt: p, write_scope: []", 0),
        ("edit_file", "tasks: [{id: b, agent: a, prompt: p, write_scope: src/}, {id: c, continue: b, prompt: q}]", 0),
        ("edit_file", "agent: a, prompt: p, for_each: [1], write_scope: [src/]", 0),
        ("edit_file", "write_scope: [src/], tasks: [{id: inner, agent: a, prompt: p}]", 0),
    ],
)
def test_an_agent_whose_edits_would_be_lost_gets_a_warning(project, tools, task, warnings):
    path = project.write("w.yaml", f"agents: {{a: {{tools: [{tools}]}}}}\ntasks: [{{id: t, {task}}}]")
    assert len(ditto.Team.from_file(path).warnings) == warnings
