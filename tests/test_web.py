"""The server behind `ditto ui`, and the exported file. tests/live/test_web has the browser."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading

import httpx
import pytest
from httpx_sse import connect_sse
from support.project import REPOSITORY, Project
from support.servers import Model, Response, Say
from support.ui import Ui

MARKUP = "</script><img src=x onerror=alert(1)>"

FINISHED = """
on_failure: continue
defaults: {parallel: true}
agents: {clerk: {role: Clerk, tools: [read_file]}}
tasks:
  - {id: first, run: [printf, 'caf\\351']}
  - {id: ask, agent: clerk, prompt: Count., dependencies: [first], context: [], fields: {n: integer}, artifact: n.json}
  - {id: aside, value: "</script><img src=x onerror=alert(1)>", artifact: page.html}
  - {id: many, for_each: "{{ range(120) }}", value: "{{ fail('unlucky') if item == 13 else item }}"}
  - {id: broken, value: "{{ fail('no') }}"}
  - {id: behind, value: 1, dependencies: [broken, first]}
  - {id: last, value: 1, dependencies: [ask, many, aside]}
"""


def _lack_the_extra():
    sys.modules.update(dict.fromkeys(("starlette", "hypercorn", "sse_starlette")))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"))
    project.write("stock.txt", "seven")
    with Model() as model:
        project.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": {"base_url": f"{model.url}/v1"}}})
        calls = [("read_file", {"path": "stock.txt"}), ("read_file", {"path": "absent.txt"})]
        model.script(Response("busy", 503, {"retry-after": "0"}), Say(calls=calls), "seven", {"n": 2**60 + 1})
        assert project.run(FINISHED).code == 3
    project.ui = Ui(project)
    yield project
    for process in project.started:
        process.end()


@pytest.fixture
def ui(finished):
    return finished.ui


def test_it_listens_on_loopback_and_every_path_needs_the_token(ui):
    origin, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/([\w-]{32})/", ui.url).groups()
    for path in ("", "main.js", "api/runs", "api/events", "api/runs/r/artifact?name=n.json"):
        for prefix in ("", f"{token[:-1]}/", f"{token}x/"):
            assert ui.http.get(f"{origin}/{prefix}{path}").status_code == 403
    assert ui.http.post(f"{origin}/api/runs/r/resume").status_code == 403
    page = ui.http.get("")
    assert page.status_code == 200 and "set-cookie" not in page.headers
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_it_checks_host_and_origin(ui):
    own = str(httpx.URL(ui.url).copy_with(path=""))
    refused = [{"host": host} for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80")]
    refused += [{"origin": origin} for origin in ("http://other.test", "null", "http://127.0.0.1:1")]
    for headers in refused:
        assert ui.http.get("api/runs", headers=headers).status_code == 403
        assert ui.http.post("api/runs/r/resume", headers=headers).status_code == 403
    for headers in ({"origin": own}, {"host": "localhost:9", "origin": "http://localhost:9"}):
        assert ui.http.get("api/runs", headers=headers).json()[0]["run_id"] == "r"


def test_an_artifact_is_only_ever_a_download(ui):
    assert {each["name"] for each in ui.get("results")["artifacts"]} == {"n.json", "page.html", "report.json"}
    got = ui.http.get("api/runs/r/artifact", params={"name": "page.html"})
    assert got.text == MARKUP
    assert got.headers["content-type"] == "application/octet-stream"
    assert got.headers["content-disposition"].startswith("attachment")
    assert "sandbox" in got.headers["content-security-policy"] and got.headers["x-content-type-options"] == "nosniff"


def test_no_file_outside_the_artifacts_is_served(finished, ui):
    (finished / ".ditto/runs/r/link").symlink_to(finished / "stock.txt")
    (finished / ".ditto/runs/r/folder").symlink_to(finished.folder)
    names = ("../../journal.db", str(finished / "stock.txt"), "link", "folder/stock.txt", "", ".", "a\0b", "x" * 5000)
    for name in names:
        assert ui.http.get("api/runs/r/artifact", params={"name": name}).status_code == 404
    for path in ("%2e%2e/app.py", "..%2fapp.py", "api/runs/%2e%2e/artifact?name=journal.db"):
        assert ui.http.get(path).status_code == 404


def test_a_run_is_summarised_and_its_items_come_in_pages(ui):
    run = ui.get()
    assert (run["status"], run["actions"]) == ("partial", ["resume"])
    assert run["counts"] == {"completed": 123, "failed": 2, "blocked": 1}
    assert ui.get("tasks", parent="")["tasks"][3]["inside"] == {"completed": 119, "failed": 1}
    page = ui.get("tasks", parent="many", offset=118)
    assert page["total"] == 120 and [each["name"] for each in page["tasks"]] == ["118", "119"]
    assert len(ui.get("tasks")["tasks"]) == 100
    assert [each["address"] for each in ui.get("tasks", status="failed")["tasks"]] == ["many[13]", "broken"]


def test_a_task_has_its_conversation_with_each_tools_result(ui):
    task = ui.get("task", address="ask")
    roles = [turn["role"] for turn in task["conversation"]]
    assert roles == ["system", "prompt", "fault", "reply", "reply", "rejection", "reply"]
    found, absent = (call["result"] for call in task["conversation"][3]["tool_calls"])
    assert "seven" in found["text"] and not found["failed"]
    assert "absent.txt" in absent["text"] and absent["failed"]
    assert str(2**60 + 1) in task["output"]
    assert [each["outcome"] for each in task["attempts"]] == ["completed"]
    assert [each["name"] for each in task["artifacts"]] == ["n.json"]


def test_a_task_says_what_it_ran_and_what_blocks_it(ui):
    assert [each["name"] for each in ui.get("task", address="behind")["blocked_by"]] == ["broken"]
    first = ui.get("task", address="first")
    assert "printf" in first["action"] and first["output"] == "caf\\udce9" and not first["conversation"]
    item = ui.get("task", address="many[13]")
    assert item["parents"] == ["many"] and item["errors"][0]["message"] == "unlucky"
    assert len(ui.get("task", address="many[1]")["attempts"]) == 1


def test_agents_have_their_usage_and_reliability(ui):
    (clerk,) = ui.get("agents")
    assert (clerk["name"], clerk["counts"], clerk["reliability"]["successes"]) == ("clerk", {"completed": 1}, 1)
    assert clerk["usage"] | {"calls": 4, "call_errors": 1, "parsing_errors": 1, "cost_usd": None} == clerk["usage"]


@pytest.mark.parametrize(
    ("request_line", "body", "status", "said"),
    [
        ("GET nope", "", 404, "there is no run 'nope'"),
        ("GET r/task?address=asc", "", 404, "did you mean 'ask'"),
        ("GET r/timelines", "", 404, "did you mean 'timeline'"),
        ("GET r/tasks?limit=-1", "", 400, "`limit` must be a whole number"),
        ("GET r/tasks?status=faild", "", 400, "did you mean 'failed'"),
        ("POST r/paws", "", 404, "there is no action"),
        ("POST r/pause", "{", 400, "not valid JSON"),
        ("POST r/pause", "[]", 400, "must be a JSON object"),
        ("POST r/pause", "", 409, "is not running"),
        ("POST r/approve", '{"task": "ask"}', 400, "needs `subject`"),
        ("POST r/feedback", '{"task": "ask", "text": 1}', 400, "`text` must be text"),
        ("POST r/feedback", '{"task": "ask", "txt": ""}', 400, "did you mean 'text'"),
        ("POST r/resume", '{"from": "a\\u0000"}', 409, "has no task"),
    ],
)
def test_a_bad_request_is_explained(ui, request_line, body, status, said):
    method, path = request_line.split()
    response = ui.http.request(method, f"api/runs/{path}", content=body)
    assert response.status_code == status and said in response.json()["error"]


def test_decisions_count_only_for_what_was_shown_and_resume_carries_them_out(project, model):
    ui = Ui(project)
    assert ui.http.get("api/runs").json() == [] and not (project / ".ditto").exists()
    model.script({"n": 1}, {"n": 2})
    project.write("source.txt", "one")
    workflow = """
        tasks:
          - {id: source, value: "{{ read('source.txt') }}"}
          - {id: count, prompt: Count., fields: {n: integer}, approval: true}
    """
    project.run(workflow)
    stale = ui.get("task", address="count")["approval"]["subject"]
    assert ui.post("feedback", task="count", text="More.") is None
    assert ui.get("task", address="count")["status"] == "revising"
    project.resume()
    for action in ("approve", "reject"):
        assert "has changed since it was shown" in ui.post(action, task="count", subject=stale)[1]

    task = ui.get("task", address="count")
    assert [turn["role"] for turn in task["conversation"]] == ["prompt", "reply", "feedback", "reply"]
    shown = {"task": "count", "subject": task["approval"]["subject"]}
    assert ui.post("approve", **shown, output="{")[0] == 400
    assert "does not match the schema" in ui.post("approve", **shown, output='{"n": "x"}')[1]
    assert ui.post("approve", **shown, output='{"n": 3}') is None

    project.write("source.txt", "two")
    assert "source.txt (read by" in ui.post("resume")[1]
    assert ui.post("resume", keep_completed=True) is None
    ui.await_end("completed")
    assert project.show()["output"] == {"n": 3}
    timeline = ui.get("timeline")
    assert len(timeline["resumes"]) == 2 and timeline["length"] == pytest.approx(
        ui.get()["stats"]["duration"], abs=0.002
    )


def test_the_stream_follows_a_run_through_a_crash_a_deletion_and_a_stop(project, model):
    model.answer = lambda asked: model.closing.wait()
    ui, workflow = Ui(project), "tasks: [{id: a, prompt: hi}]"
    assert "there are no runs" in ui.await_news(bool)["error"]
    runner = project.start(workflow)
    assert ui.await_news(lambda run: run.get("counts") == {"in_progress": 1})["actions"] == ["pause", "stop"]
    assert ui.post("resume") == (409, "run r is already running")
    runner.signal(signal.SIGKILL)
    assert ui.await_end("interrupted")["counts"] == {"pending": 1}

    project.ditto("clean", "r")
    runner = project.start("tasks: [{id: b, prompt: hi}, {id: c, prompt: hi}]")
    ui.await_news(lambda run: run.get("counts") == {"in_progress": 1, "pending": 1})
    assert ui.post("skip", task="c") is ui.post("stop") is None
    assert runner.wait().code == 130 and ui.await_end("stopped")["actions"] == []


def test_the_critical_path_goes_through_what_each_task_waited_for(project, model):
    quick_has_ended = threading.Event()
    model.answer = lambda asked: "ok" if asked.prompt != "slow" or quick_has_ended.wait(30) else ""
    workflow = """
        defaults: {parallel: true, context: []}
        tasks:
          - {id: group, tasks: [{id: quick, prompt: quick, parallel: true}, {id: slow, prompt: slow, parallel: true}]}
          - {id: end, value: 1, dependencies: [group]}
    """
    runner, ui = project.start(workflow), Ui(project)
    ui.await_news(lambda run: run.get("counts", {}).get("completed"))
    quick_has_ended.set()
    assert runner.wait().code == 0
    timeline = ui.get("timeline")
    assert [bar["address"] for bar in timeline["bars"] if bar["critical"]] == ["group", "group.slow", "end"]
    assert max(timeline["overlap"]) == 2

    with connect_sse(ui.http, "GET", "api/events") as stream:
        messages = stream.iter_sse()
        assert next(messages).json()[0]["status"] == "completed"
        ui.process.signal(signal.SIGINT)  # an open stream does not hold it up
        assert ui.process.wait().code == 0


def test_a_busy_port_and_a_missing_extra_are_explained(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        busy = project.ditto("ui", "--no-open", "--port", port)
    assert (busy.code, busy.out) == (2, "") and f"port {port}: it is in use" in busy.err
    lacking = project.ditto("ui", setup=_lack_the_extra)
    assert lacking.code == 2 and "`ui` extra" in lacking.err


def test_help_does_not_import_the_web_stack():
    command = [sys.executable, "-X", "importtime", "-m", "ditto", "ui", "--help"]
    imports = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=True).stderr
    assert "ditto.cli.web" in imports and not re.search(r"ditto\.web|starlette|hypercorn|trio", imports)


def test_the_export_is_one_inert_file_and_needs_no_extra(finished):
    assert finished.ditto("show", "r", "--html", "out/run.html", setup=_lack_the_extra).code == 0
    page = finished.read("out/run.html")
    assert "<img" not in page and str(finished.folder) not in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    answers = json.loads(re.search(r'id="export">(.*?)</script>', page)[1])
    assert len(answers["tasks"]) == 127 and answers["tasks"][2]["answer"]["text"] == MARKUP
    assert not any(each["actions"] for each in (answers["run"], *answers["tasks"]))


def test_a_bad_export_is_explained(finished):
    for arguments, said in ((["--html", "out.html", "--json"], "neither"), (["--html", "."], "cannot write .")):
        refused = finished.ditto("show", "r", *arguments)
        assert refused.code == 2 and said in refused.err
