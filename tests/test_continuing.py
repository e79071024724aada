"""`continue` carries on another task's conversation."""

import signal
import threading

import pytest
from support.project import eventually
from support.servers import Say

CHAT = """
    agents:
      writer: {role: Writer, model: lab/own, tools: [read_file]}
    tasks:
      - {id: draft, agent: writer, prompt: Draft it., KEYS}
      - {id: title, continue: draft, prompt: Now a title.}
"""


def chat(keys=""):
    return CHAT.replace("KEYS", keys)


def said(asked):
    return [(each["role"], each["content"]) for each in asked.messages]


@pytest.fixture
def reader(project, model):
    """Reads a file before its first answer."""
    project.write("notes.txt", "the notes")

    def answer(asked):
        if asked.last == "Draft it.":
            return Say(calls=[("read_file", {"path": "notes.txt"})])
        return f"re: {asked.last.splitlines()[-1]}"

    model.answer = answer


def test_the_model_gets_the_whole_conversation_as_the_same_agent(project, model, reader):
    assert project.run(chat()).output == "re: Now a title."
    *_, before, last = model.requests
    assert last.messages[:-2] == before.messages and "the notes" in before.last
    assert said(last)[-2:] == [("assistant", "re: the notes"), ("user", "Now a title.")]
    assert (last.json["model"], last.json["tools"]) == ("own", before.json["tools"])
    assert project.show("title")["rendered"]["continues"] == "draft"


def test_an_agent_with_no_tools_is_told_of_the_calls_in_words(project, model, reader):
    workflow = chat().replace("continue: draft", "continue: draft, agent: editor")
    project.run(workflow.replace("    tasks:", "      editor: {role: Editor}\n    tasks:"))
    last = model.requests[-1]
    assert [role for role, _ in said(last)] == ["system", "user", "assistant", "user", "assistant", "user"]
    assert (last.messages[0]["content"], last.json["model"]) == ("Your role: Editor", "m")
    assert "read_file" in last.messages[2]["content"] and "the notes" in last.messages[3]["content"]


def test_a_chain_and_its_branches(project, model):
    project.run("""
        defaults: {model: lab/default}
        tasks:
          - {id: one, prompt: One, model: lab/first}
          - {id: other, prompt: Other}
          - {id: two, continue: one, prompt: Two}
          - id: each
            for_each: [a, b]
            tasks: [{id: three, continue: two, prompt: "{{ item }}"}]
    """)
    for asked in model.requests[-2:]:
        assert [text for _, text in said(asked)] == ["One", "re: One", "Two", "re: Two", asked.last]
        assert asked.json["model"] == "first"


@pytest.mark.parametrize(
    ("keys", "history"),
    [
        ("repeat: {until: round == 2, max: 2}", ["Go", "2"]),
        ("best_of: {count: 2, pick: fewest_changes}, verify: [that: output == '2']", ["Go", "2"]),
        ("escalate: lab/big, verify: [that: output == '2']", ["Go", "2"]),
    ],
)
def test_it_continues_the_conversation_that_gave_the_result(project, model, numbered, keys, history):
    project.run(f"tasks: [{{id: a, prompt: Go, {keys}}}, {{id: b, continue: a, prompt: More}}]")
    assert [text for _, text in said(model.requests[-1])] == [*history, "More"]


def test_after_a_kill_the_earlier_task_is_not_asked_again(project, model):
    arrived = threading.Event()

    def answer(asked):
        if asked.last == "Now a title." and not arrived.is_set():
            arrived.set()
            model.closing.wait()
        return f"re: {asked.last}"

    model.answer = answer
    running = project.start(chat())
    eventually(arrived.is_set)
    running.signal(signal.SIGKILL)
    running.wait()
    assert project.resume().output == "re: Now a title."
    assert len(model.requests) == 3 and model.requests[2].messages == model.requests[1].messages


def test_the_cache_and_a_replay_answer_both(project, reader, run):
    project.write("w.yaml", chat())
    assert [run(*options).calls for options in (["--cache", "--record"], ["--cache"], ["--replay"])] == [3, 0, 0]
    project.write("notes.txt", "other notes")
    assert run("--cache").calls == 2


def test_it_runs_again_if_the_conversation_changes_and_the_answer_does_not(project, model):
    model.script("Same.")
    project.run(chat())
    project.edit("Draft it.", "Draft it well.")
    project.resume()
    assert [text for _, text in said(model.requests[-1])][1:] == ["Draft it well.", "Same.", "Now a title."]


def test_it_may_be_added_to_a_run_without_paying_again(project, model):
    project.run("tasks:\n  - {id: draft, prompt: Draft it.}\n")
    project.edit("Draft it.}", "Draft it.}\n  - {id: title, continue: draft, prompt: Title}")
    project.resume()
    assert [len(asked.messages) for asked in model.requests] == [1, 3]


def test_feedback_on_the_earlier_task_reaches_it_and_the_run_still_replays(project, model, reader, run):
    project.run(chat(), "--record")
    project.ditto("feedback", "r", "draft", "Use British spelling.")
    project.resume()
    *_, feedback, revised, question = (text for _, text in said(model.requests[-1]))
    assert "British" in feedback and (revised, question) == ("re: Use British spelling.", "Now a title.")
    replayed = run("--replay")
    assert (replayed.output, replayed.calls) == ("re: Now a title.", 0)


def test_a_correction_takes_the_place_of_the_answer(project, model, reader, run):
    project.run(chat("approval: true"), "--record")
    project.write("mine.txt", "My draft.")
    project.ditto("approve", "r", "draft", "--output", "mine.txt")
    project.resume()
    assert said(model.requests[-1])[-2] == ("assistant", "My draft.")
    project.edit("approval: true", "")
    assert run("--replay").output == "re: Now a title."


def test_feedback_on_the_later_task_is_recorded(project, model, reader, run):
    project.run(chat(), "--record")
    project.ditto("feedback", "r", "title", "Shorter.")
    assert project.resume().output == run("--replay").output == "re: Shorter."


def test_it_is_skipped_with_the_earlier_task(project, model):
    assert project.run(chat("when: 1 > 2")).statuses["title"] == "skipped"


def test_it_is_told_if_the_earlier_task_failed(project, model):
    model.script(Say("", finish="content_filter"), "A title")
    assert project.run(chat("optional: true")).output == "A title"
    assert 'The task "draft" failed' in model.requests[-1].prompt


def test_a_secret_that_a_tool_read_is_not_in_the_conversation(project, model, reader):
    project.write("notes.txt", "the key is hunter2hunter2hunter2")
    project.run(chat(), env={"MY_TOKEN": "hunter2hunter2hunter2"})
    assert b"the key is ***" in model.requests[-1].body
    assert not any(b"hunter2" in path.read_bytes() for path in (project / ".ditto").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("earlier", "message"),
    [
        ("id: drift, prompt: x", "unknown task 'draft'; did you mean 'drift'?"),
        ("id: draft, run: ls", "'draft' is not a prompt"),
        ("id: draft, prompt: x, for_each: [1]", "'draft' has a conversation for each item"),
        ("id: draft, prompt: x, continue: title", "these tasks wait for each other"),
        ("id: draft, run: ls, continue: title", "`continue` goes only with `prompt`"),
    ],
)
def test_mistakes(project, model, earlier, message):
    done = project.run(f"tasks: [{{{earlier}}}, {{id: title, continue: draft, prompt: y}}]")
    assert done.code == 2 and message in done.err, done.err
