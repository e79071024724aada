"""Answering each sort of question, and watching a task's output as it comes."""

import json
import socket
import sys

import pytest
from live.test_web.driving import expect_accessible, expect_reviewing, expect_run, keys, look_with, press, region
from playwright.sync_api import expect
from support.project import REPOSITORY
from support.servers import calling

pytestmark = pytest.mark.live

QUESTIONS = """
    agents: {clerk: {role: Clerk, tools: [ask]}}
    on_failure: continue
    defaults: {parallel: true}
    tasks:
      - {id: text, ask: "What is the <b>title</b>?"}
      - {id: choice, ask: Which plan?, choices: [free, team, 3]}
      - {id: form, ask: Who?, fields: {name: string, age: integer, paid: boolean, sizes: [{enum: [S, M]}]}}
      - {id: list, ask: Which numbers?, schema: {type: array, items: {type: integer}}}
      - {id: agent, agent: clerk, prompt: Go., context: []}
      - {id: declined, ask: Your age?}
"""


@pytest.mark.parametrize(("width", "theme"), [(1280, "dark"), (400, "light")])
def test_each_sort_of_question_is_answered_by_keyboard_alone(project, model, server, page, width, theme):
    model.answer = calling(("ask", {"question": "Which year?"}))
    project.run(QUESTIONS)
    look_with(page, theme, width)
    page.goto(f"{server.url}#run=r&view=review")

    def answer(address, *names):
        expect_reviewing(page, address)
        keys(page, *names)

    expect(page.locator(".question")).to_have_text("What is the <b>title</b>?")
    answer("text", "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("must be filled in")
    answer("text", *"a jar", "Control+Enter")
    answer("choice", "ArrowDown", "ArrowDown", "Enter")
    answer("form", *"Ada", "Tab", *"36", "Tab", "Space", "Tab", "Tab", "Space")
    expect_accessible(page)
    keys(page, "Enter")
    answer("list", *"[1.5]", "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("is not valid")
    answer("list", "Control+a", *"[1, 2]", "Control+Enter")
    expect(page.get_by_text("The agent clerk asks:")).to_be_visible()
    answer("agent", *"1999", "Control+Enter")
    answer("declined", "Tab", "Tab", "Enter", *"Private", "Control+Enter")
    expect(page.get_by_text("Nothing is waiting for you.")).to_be_visible()

    done = project.resume()
    outputs = {name: task.get("output") for name, task in done.json["tasks"].items()}
    assert "1999" in outputs.pop("agent") and done.failures == {"declined": "REJECTED"}
    form = {"name": "Ada", "age": 36, "paid": True, "sizes": ["M"]}
    assert outputs == {"text": "a jar", "choice": 3, "form": form, "list": [1, 2], "declined": None}
    page.goto(f"{server.url}#run=r&task=agent")
    expect(page.locator("[data-role=question] p, [data-role=answer] p")).to_have_text(["Which year?", "1999"])


def test_an_answer_that_comes_second_is_kept_and_the_first_is_shown(project, server, page):
    runner = project.start("tasks: [{id: a, ask: Name?}]", "--wait")
    page.goto(f"{server.url}#run=r&task=a")
    region(page, "Question").get_by_label("Your answer").fill("mine")
    project.ditto("answer", "r", "a", "theirs")
    assert runner.wait().output == "theirs"
    expect(page.get_by_role("alert")).to_contain_text("decided elsewhere")
    expect(page.get_by_label("Your answer")).to_have_value("mine")
    expect(region(page, "Output")).to_contain_text("theirs")
    page.get_by_label("Your answer").press("Escape")
    press(page, "Discard")


def test_a_running_commands_output_shows_as_it_comes_and_is_masked(project, server, page):
    project.env["SHOP_TOKEN"] = "hunter2-hunter2"
    project.write("job.sh", 'echo "first $SHOP_TOKEN"; until [ -e 1 ]; do sleep 0.05; done; echo second; until [ -e 2 ]; do sleep 0.05; done')  # fmt: skip
    project.start("tasks: [{id: job, run: [sh, job.sh]}]")
    page.goto(f"{server.url}#run=r&task=job")
    expect(region(page, "Output so far")).to_contain_text("first ***")
    project.write("1", "")
    expect(region(page, "Output so far")).to_contain_text("second")
    project.write("2", "")
    expect_run(page, "completed")
    expect(region(page, "Output so far")).to_have_count(0)


def test_a_reply_shows_as_it_streams(project, server, page):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        project.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": {"base_url": url}}})
        project.start("tasks: [{id: story, prompt: Write.}]")
        page.goto(f"{server.url}#run=r&task=story")
        listener.settimeout(30)
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
            for line in ("Once upon a time", "there was a queue"):
                chunk = {"choices": [{"index": 0, "delta": {"content": f"{line}\n"}}]}
                connection.sendall(f"data: {json.dumps(chunk)}\n\n".encode())
                expect(region(page, "Reply so far")).to_contain_text(line)


def test_a_mixed_queue_is_gone_through_by_keyboard_alone(project, server, page):
    project.run("""
        on_failure: continue
        defaults: {parallel: true}
        tasks:
          - {id: a, value: one, approval: true}
          - {id: b, ask: Name?}
          - {id: c, ask: Plan?, choices: [free, team]}
          - {id: d, value: two, approval: true}
    """)
    page.goto(f"{server.url}#run=r&view=review")
    steps = [("a", "j"), ("b", "j"), ("c", "j"), ("d", "k"), ("c", "k"), ("b", "k"), ("a", "a")]
    steps += [("b", "Escape", "j"), ("c", "k"), ("b", "Enter", *"jak", "Control+Enter"), ("c", "Space", "Enter")]
    for address, *names in [*steps, ("d", "r")]:
        expect_reviewing(page, address)
        keys(page, *names)
    expect(page.get_by_text("Nothing is waiting for you.")).to_be_visible()
    keys(page, "2")
    expect(page.locator(".heading .tally span")).to_have_text(
        ["1 rejected", "1 approved, waiting for Resume", "2 answered, waiting for Resume"]
    )
    expect(region(page, "Waiting for Resume").locator(".name")).to_have_text(["a", "b", "c"])
    expect(region(page, "Rejected").locator(".name")).to_have_text(["d"])
    expect(region(page, "Failed").locator(".name")).to_have_count(0)
    expect_accessible(page)
    assert project.resume().json["tasks"]["b"]["output"] == "jak"


def test_an_mcp_servers_form_is_filled_in(project, model, server, page):
    command = [sys.executable, str(REPOSITORY / "tests/support/mcp_asking.py"), "new"]
    project.append("ditto.yaml", f"mcp_servers: {json.dumps({'travel': {'command': command}})}\n")
    model.answer = calling(("book", {"city": "Oslo"}))
    runner = project.start("agents: {c: {tools: ['mcp:travel']}}\ntasks: [{id: a, agent: c, prompt: go}]", "--wait")
    page.goto(f"{server.url}#run=r&view=review")
    expect(page.get_by_text("The MCP server travel asks:")).to_be_visible()
    expect(page.locator(".question")).to_have_text("Seats to Oslo?")
    page.get_by_label("Seats").fill("many")
    press(page, "Send the answer")
    expect(page.get_by_role("alert")).to_contain_text("not a whole number")
    expect_reviewing(page, "a")
    page.get_by_label("Seats").fill("2")
    press(page, "Send the answer")
    assert json.loads(runner.wait().output) == ["2 to Oslo"]
    assert (project.lines("bookings"), len(model.requests)) == (["Oslo:2"], 2)
