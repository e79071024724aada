"""`ditto mcp`: listing and calling workflows."""

import json
import shlex

import jsonschema
import pytest
import trio
from batches.setting import serving
from mcp import MCPError
from support.mcp_host import DITTO_MCP, call, connected, in_trio, refusal
from support.servers import calling

GREET = """
description: Greets someone.
inputs:
  who: {type: string, description: A name.}
  times: {type: integer, default: 1}
tasks: [{id: greet, value: {text: "Hello, {{ inputs.who }}", times: "{{ inputs.times }}"}}]
"""
RUN_TOOLS = ["ditto_show_run", "ditto_resume_run", "ditto_list_runs"]


@in_trio
async def test_lists_and_calls_workflows_and_follows_edits(project):
    project.write("greet.yaml", GREET)
    project.write(
        "odd.yaml",
        "name: Résumé v1.2 (new)\ninputs: {n: {$ref: '#/$defs/n', $defs: {n: {type: integer}}}}\ntasks: [{id: a, value: 1}]",
    )
    async with connected(project, "greet.yaml", "odd.yaml", "./greet.yaml") as client:
        greet, odd, *own = (await client.list_tools()).tools
        assert (greet.name, greet.description, greet.input_schema["required"]) == ("greet", "Greets someone.", ["who"])
        assert greet.input_schema["properties"]["who"] == {"type": "string", "description": "A name."}
        assert (odd.name, odd.title) == ("Resume_v1_2_new", "Résumé v1.2 (new)")
        assert [jsonschema.Draft202012Validator(odd.input_schema).is_valid({"n": n}) for n in (1, "x")] == [True, False]
        assert [tool.name for tool in own] == RUN_TOOLS
        assert [tool.annotations.read_only_hint for tool in (greet, *own)] == [False, True, False, True]

        result = await client.call_tool("greet", {"who": "Zoë {{ 1 }}"})
        expected = {"status": "completed", "output": {"text": "Hello, Zoë {{ 1 }}", "times": 1}}
        assert result.structured_content == json.loads(result.content[0].text) == expected
        assert await call(client, "ditto_show_run", run_id=result.meta["ditto/run_id"]) == expected

        project.edit("Hello", "Goodbye", "greet.yaml")
        project.edit("Greets", "Dismisses", "greet.yaml")
        assert (await client.list_tools()).tools[0].description == "Dismisses someone."
        assert (await call(client, "greet", who="Al"))["output"]["text"] == "Goodbye, Al"
        project.append("greet.yaml", "tsks: private-words\n")
        assert (await client.list_tools()).tools[0].description == "Dismisses someone."
        message = await refusal(client, "greet", who="Al")
        assert message.startswith("greet.yaml:6:1: ") and "private-words" not in message


@in_trio
async def test_bad_arguments_start_no_run(project):
    project.write("greet.yaml", GREET)
    async with connected(project, "greet.yaml") as client:
        missing, mistyped = (await refusal(client, "greet", times="two")).splitlines()
        assert missing == "input 'who' is required" and "'times'" in mistyped and "integer" in mistyped
        assert "did you mean 'who'" in await refusal(client, "greet", whom="Al")
        assert "run_id" in await refusal(client, "ditto_show_run")
        with pytest.raises(MCPError, match="no tool 'gret'"):
            await client.call_tool("gret", {})
        assert await call(client, "ditto_list_runs") == {"runs": []}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.yaml": "tsks: []"}, "a.yaml:1:1"),
        ({"a.yaml": f"name: x y{GREET}", "b.yaml": f"name: x.y{GREET}"}, "would both be the tool 'x_y'"),
        ({"ditto_show_run.yaml": GREET}, "is ditto's own"),
        ({"a.eval.yaml": GREET}, "is an eval"),
    ],
)
def test_a_mistake_stops_the_server_from_starting(project, files, message):
    for name, text in files.items():
        project.write(name, text)
    done = project.ditto("mcp", *files)
    assert (done.code, done.out) == (2, "") and message in done.err


@in_trio
async def test_failed_and_partial_runs_and_their_secrets(project):
    project.write(".env", "TOKEN=very-secret")
    project.write(
        "fails.yaml",
        "tasks: [{id: a, run: 'echo $T; echo bad $T >&2; test -e mended', env: {T: '{{ secrets.TOKEN }}'}}]",
    )
    project.write(
        "some.yaml", "on_failure: continue\ntasks: [{id: a, for_each: [0, 1], run: [test, '{{ item }}', '=', '0']}]"
    )
    async with connected(project, "fails.yaml", "some.yaml") as client:
        result = await client.call_tool("fails", {})
        failed = result.structured_content
        assert result.is_error and failed["status"] == "failed" and "output" not in failed
        assert "bad ***" in failed["failures"][0]["message"] and "very-secret" not in result.model_dump_json()
        assert (await call(client, "ditto_show_run", run_id=failed["run_id"]))["status"] == "failed"
        project.write("mended", "")
        assert (await call(client, "ditto_resume_run", run_id=failed["run_id"]))["output"] == "***"
        partial = await call(client, "some")
        assert (partial["status"], [each["task"] for each in partial["failures"]]) == ("partial", ["a[1]"])


@in_trio
async def test_ten_calls_run_at_once(project):
    meet = "touch here/$N; until [ $(ls here | wc -l) = 10 ]; do sleep 0.2; done; echo $N"
    project.write(
        "w.yaml", {"inputs": {"n": "integer"}, "tasks": [{"id": "a", "run": meet, "env": {"N": "{{ inputs.n }}"}}]}
    )
    (project / "here").mkdir()
    outputs = {}

    async def one(number):
        outputs[number] = (await call(client, "w", n=number))["output"]

    async with connected(project, "w.yaml") as client, trio.open_nursery() as nursery:
        for number in range(10):
            nursery.start_soon(one, number)
    assert outputs == {number: str(number) for number in range(10)}


@in_trio
async def test_a_long_output_comes_in_parts(project):
    project.write("w.yaml", r"""tasks: [{id: a, run: 'seq 22000; printf "\377"'}]""")
    async with connected(project, "w.yaml") as client:
        pages = [await call(client, "w")]
        run_id = pages[0]["run_id"]
        while offset := pages[-1].get("next_offset"):
            pages.append(await call(client, "ditto_show_run", run_id=run_id, offset=offset))
        assert "past the end" in await refusal(client, "ditto_show_run", run_id=run_id, offset=10**6)
    assert len(pages) == 3 and "output" not in pages[0]
    assert "".join(page["output_part"] for page in pages).split() == [*map(str, range(1, 22001)), "?"]


@in_trio
async def test_only_a_person_approves_and_answers(project):
    project.write("ditto.yaml", "{}")
    project.write(
        "w.yaml",
        """
        tasks:
          - {id: colour, ask: "Which colour?"}
          - {id: paint, run: [tee, painted], stdin: "{{ tasks.colour.output }}", approval: true}
        """,
    )

    def as_a_person(command):
        assert project.ditto(*shlex.split(command)[1:], cwd="..").code == 0

    async with connected(project, "w.yaml", "--state", "elsewhere") as client:
        asked = await call(client, "w")
        run_id, (wait,) = asked["run_id"], asked["waiting"]
        assert (asked["status"], wait["awaits"], wait["name"]) == ("blocked", "answer", "colour")
        assert "Which colour?" in asked["summary"]
        assert "answers" in await refusal(client, "ditto_resume_run", run_id=run_id, answers={"colour": "red"})
        as_a_person(wait["command"].replace("ANSWER", "blue"))
        (wait,) = (await call(client, "ditto_resume_run", run_id=run_id))["waiting"]
        assert (wait["awaits"], wait["name"]) == ("approval", "paint")
        assert (await call(client, "ditto_resume_run", run_id=run_id))["waiting"] == [wait]
        assert not (project / "painted").exists()
        as_a_person(wait["command"])
        assert await call(client, "ditto_resume_run", run_id=run_id) == {"status": "completed", "output": "blue"}


@in_trio
async def test_a_run_that_waits_for_a_batch(project, model):
    project.write("w.yaml", "tasks: [{id: a, prompt: Hello}]")
    with serving("responses", project):
        async with connected(project, "w.yaml", "--batch") as client:
            waiting = await call(client, "w")
    assert (waiting["status"], [each["awaits"] for each in waiting["waiting"]]) == ("blocked", ["batch"])


@in_trio
async def test_runs_of_other_workflows_are_out_of_reach(project):
    for name in ("w.yaml", "other.yaml", "../another/w.yaml"):
        project.write(name, "name: w\ntasks: [{id: a, run: touch ran, approval: true}]")
    project.ditto("run", "w.yaml", "--run-id", "served")
    project.ditto("run", "other.yaml", "--run-id", "hidden")
    project.ditto("run", "w.yaml", "--run-id", "foreign", "--state", project / ".ditto", cwd="../another")
    async with connected(project, "w.yaml") as client:
        assert [run["run_id"] for run in (await call(client, "ditto_list_runs"))["runs"]] == ["served"]
        for tool in ("ditto_show_run", "ditto_resume_run"):
            for run_id in ("hidden", "hid", "foreign", "last", "../x"):
                message = await refusal(client, tool, run_id=run_id)
                assert message == f"the workflows of this server have no run '{run_id}'"


@in_trio
async def test_paths_stay_inside_the_project(project):
    project.write("w.yaml", "inputs: {file: path}\ntasks: [{id: a, run: [cat, '{{ inputs.file }}'], approval: true}]")
    outside = project.write("../outside.txt", "private")
    for name in ("notes.txt", ".env", ".env.local", ".git/config"):
        project.write(name, "A=1")
    (project / "link").symlink_to(outside)
    (project / "keys").symlink_to(".env")
    # The host starts the server above the project, in the home folder.
    project.env["HOME"] = str(project.folder.parent)
    async with connected(project, project / "w.yaml", cwd="..") as client:
        waiting = await call(client, "w", file="notes.txt")
        assert "notes.txt" in waiting["summary"]
        paths = ("../outside.txt", "~/outside.txt", "link", ".env", "keys", ".env.local", ".ditto/x", ".git/config")
        for path in (*paths, "a\0b", "~\0"):
            assert "input 'file' must be a path" in await refusal(client, "w", file=path), path
        (project / "notes.txt").unlink()
        (project / "notes.txt").symlink_to(outside)
        assert "inside the project" in await refusal(client, "ditto_resume_run", run_id=waiting["run_id"])


@in_trio
async def test_a_workflow_may_be_served_on_another_folder(project):
    project.write("w.yaml", "inputs: {file: path}\ntasks: [{id: a, run: [cat, here.txt, '{{ inputs.file }}']}]")
    for name in ("here", "named"):
        project.write(f"../other/{name}.txt", f"{name}\n")
    async with connected(project, "w.yaml", "--workdir", "../other") as client:
        assert (await call(client, "w", file="named.txt"))["output"] == "here\nnamed"
        assert "must be a path" in await refusal(client, "w", file=str(project / "w.yaml"))


def serve_to_agents(project, *arguments):
    project.append("ditto.yaml", f"mcp_servers: {json.dumps({'flows': {'command': [*DITTO_MCP, *arguments]}})}")


def test_an_agent_uses_another_workflow_and_both_replay(project, model):
    project.write("poem.yaml", "inputs: {topic: string}\ntasks: [{id: a, prompt: 'Verse on {{ inputs.topic }}'}]")
    serve_to_agents(project, "poem.yaml", "--record")
    use_tool = calling(("poem", {"topic": "rain"}))
    model.answer = lambda asked: "It pours." if "Verse on rain" in asked.prompt else use_tool(asked)
    done = project.run("agents: {x: {tools: ['mcp:flows/poem']}}\ntasks: [{id: a, agent: x, prompt: go}]", "--record")
    assert [json.loads(each) for each in json.loads(done.output)] == [{"status": "completed", "output": "It pours."}]
    project.edit("--record", "--replay", "ditto.yaml")
    assert project.ditto("run", "w.yaml", "--replay", "--json").output == done.output
    assert len(model.requests) == 3


def test_a_workflow_cannot_call_itself_without_end(project, model):
    serve_to_agents(project, "w.yaml")
    use_tool = calling(("w", {}))
    model.answer = lambda asked: use_tool(asked) if len(model.requests) < 6 else "too deep"
    done = project.run("agents: {x: {tools: ['mcp:flows/w']}}\ntasks: [{id: a, agent: x, prompt: go}]")
    assert "a workflow cannot call itself: w.yaml -> w.yaml" in done.output
    assert len(model.requests) == 4
