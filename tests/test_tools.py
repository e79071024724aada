"""The agent loop, and the tools that come with ditto or are declared in YAML."""

import asyncio
import base64
import enum
import json
import signal
import threading
from dataclasses import dataclass
from typing import Annotated, Literal, Optional, TypedDict

import pytest
import trio
from support.project import eventually
from support.servers import Response, Say, calling

import ditto


def agent_with(tools, more="", task=""):
    return f"agents: {{x: {{tools: {tools}}}}}\ntasks: [{{id: a, agent: x, prompt: go, {task}}}]\n{more}"


def results_of(project, model, tools, *calls, more=""):
    model.answer = calling(*calls)
    return json.loads(project.run(agent_with(tools, more)).output)


def test_file_tools(project, model):
    project.write("src/a.py", "one\nTwo (x)\nthree\n")
    project.write("src/blob", b"\xff two (")
    assert results_of(
        *(project, model, "[read_file, list_files, search_files]"),
        ("read_file", {"path": "src/a.py", "first_line": 2}),
        ("list_files", {"glob": "src"}),
        ("list_files", ""),
        ("search_files", {"text": "two ("}),
        ("read_file", {"path": "absent"}),
    ) == [
        "Two (x)\nthree\n",
        "src/a.py\nsrc/blob",
        "ditto.yaml\nsrc/a.py\nsrc/blob\nw.yaml",
        "src/a.py:2: Two (x)",
        "Error: absent does not exist",
    ]


def test_file_tools_keep_out_of_private_places(project, model):
    for name in (".env", "sub/.env.local", ".git/config", "../outside"):
        project.write(name, "A=private")
    (project / "link").symlink_to(project / "sub/.env.local")
    (project / "out").symlink_to(project / "../outside")
    paths = [
        ".env",
        "sub/.env.local",
        ".git/config",
        ".ditto/journal.db",
        "link",
        "out",
        "../outside",
        str(project / "../outside"),
    ]
    calls = [("read_file", {"path": path}) for path in paths]
    calls += [
        ("search_files", {"text": "A=priv", "glob": glob}) for glob in ("**", "**/.*", ".git/*", "../*", "{..,x}/*")
    ]
    results = results_of(project, model, "[read_file, search_files]", *calls)
    assert all(result.startswith("Error") for result in results[: len(paths)])
    assert "private" not in str(results)


def test_a_file_that_an_agent_read_counts_as_a_source(project, model):
    project.write("in.txt", "old")
    results_of(project, model, "read_file", ("read_file", {"path": "in.txt"}))
    project.write("in.txt", "new")
    assert "in.txt (read by a)" in project.resume().err


def test_the_model_hears_of_its_mistakes_and_of_a_cut(project, model):
    project.write("long.txt", "line\n" * 20_000)
    unknown, malformed, wrong, long = results_of(
        *(project, model, "read_file"),
        *(
            ("raed_file", {}),
            ("read_file", '{"path": '),
            ("read_file", {"file": 1}),
            ("read_file", {"path": "long.txt"}),
        ),
    )
    assert "did you mean 'read_file'" in unknown and "not valid JSON" in malformed and "'path' is a required" in wrong
    assert len(long) < 50_100 and long.endswith("[Cut after 10,000 lines, at 50,000 of 100,000 characters.]")


DECLARED = """
tools:
  meet:
    description: Waits for its twin.
    fields: {me: string, twin: string}
    env: {ME: "{{ args.me }}", TWIN: "{{ args.twin }}"}
    run: echo "$ME" >> log; touch "$ME"; until [ -e "$TWIN" ]; do sleep 0.01; done; echo "met $TWIN"
  broken: {description: Fails., run: echo why >&2; exit 2}
  slow: {description: Hangs., run: sleep 60, timeout: 0.1}
"""


def test_declared_tools_run_side_by_side_and_their_errors_go_back(project, model):
    calls = [("meet", {"me": "p", "twin": "$(q)"}), ("meet", {"me": "$(q)", "twin": "p"}), ("broken", {}), ("slow", {})]
    results = results_of(project, model, "[meet, broken, slow]", *calls, more=DECLARED)
    assert results == ["met $(q)\n", "met p\n", "Error: exit status 2\nwhy\n", "Error: timed out after 0.1s"]
    offered = model.requests[0].json["tools"][0]["function"]
    assert (offered["description"], offered["parameters"]["required"]) == ("Waits for its twin.", ["me", "twin"])


def test_a_declared_request_encodes_the_models_arguments(project, model, web):
    more = f"tools: {{find: {{description: Finds., fields: {{q: string}}, http: {{url: '{web.url}/find/{{{{ args.q }}}}'}}}}}}"
    found, climbing = results_of(
        project, model, "find", ("find", {"q": "a b?admin=1"}), ("find", {"q": "../admin"}), more=more
    )
    assert (found, [asked.path for asked in web.requests]) == ('{"ok": true}', ["/find/a%20b%3Fadmin%3D1"])
    assert "another path" in climbing


def test_fetch_needs_the_allowlist_and_gives_text(project, model, web):
    web.script(
        Response("<style>x</style><h1>Bees</h1><p>See <a href='/b'>more</a>", headers={"content-type": "text/html"})
    )
    call = ("fetch", {"url": f"{web.url}/page"})
    assert "network.allow" in results_of(project, model, "fetch", call)[0]
    assert not web.requests
    project.append("ditto.yaml", f"network: {{allow: '127.0.0.1:{web.port}'}}")
    assert json.loads(project.resume("--from", "a").output) == ["Bees\nSee more (/b)"]


def test_the_last_turn_asks_for_the_answer(project, model):
    model.answer = lambda asked: "done" if asked.json.get("tool_choice") == "none" else Say(calls=[("list_files", {})])
    workflow = agent_with("list_files, max_iterations: 3")
    done = project.run(workflow)
    assert (done.output, done.json["stats"]["iteration_count"]) == ("done", 3)
    assert "no more tools" in model.requests[-1].last
    model.script(Say(calls=[("list_files", {})]))
    assert project.run(workflow, "--run-id", "stubborn").failures == {"a": "MAX_ITERATIONS"}


def test_a_cut_off_tool_call_is_not_run(project, model):
    model.script(Say(finish="length", calls=[("meet", {"me": "p", "twin": "p"})]))
    assert project.run(agent_with("meet", DECLARED)).failures == {"a": "MODEL_FAILED"}
    assert not project.lines("log")


def test_an_agent_can_block_its_task(project, model):
    model.script(Say(calls=[("block", {"reason": "the VPN is down"})]), "done")
    blocked = project.run(agent_with("block"))
    assert (blocked.code, blocked.json["tasks"]["a"]["reason"]) == (4, "the VPN is down")
    assert project.resume().output == "done"


@pytest.mark.parametrize("how", ["pause", "kill"])
def test_an_agent_resumes_between_turns(project, model, how):
    model.answer = calling(("meet", {"me": "p", "twin": "p"}), ("meet", {"me": "q", "twin": "release"}))
    running = project.start(agent_with("meet", DECLARED), "--log-level", "debug")
    eventually(lambda: "met p" in running.err and "q" in project.lines("log"))
    if how == "pause":
        project.ditto("pause", "r")
    else:
        running.signal(signal.SIGKILL)
        running.wait()
    project.write("release", "")
    running.wait()
    assert len(model.requests) == 1
    assert json.loads(project.resume().output) == ["met p\n", "met release\n"]
    assert (len(model.requests), project.lines("log").count("p")) == (2, 1)


@pytest.mark.parametrize("loop", ["none", "asyncio", "trio"])
def test_python_functions_as_tools(model, inside, loop):
    def convert(amount: float, to: Literal["EUR", "NOK"], note: Annotated[str | None, "Why"] = None):
        """Converts dollars."""
        return {to: 10 / amount}

    async def where():
        await (trio if loop == "trio" else asyncio).sleep(0)
        return threading.current_thread() is threading.main_thread()

    model.answer = calling(
        ("convert", {"amount": 2, "to": "EUR"}), ("convert", {"amount": 0, "to": "NOK"}), ("where", {})
    )
    workflow = {"agents": {"x": {"tools": ["convert", "where"]}}, "tasks": [{"id": "a", "agent": "x", "prompt": "go"}]}
    team = ditto.Team(workflow, tools={"convert": convert, "where": where})
    result = team.run() if loop == "none" else trio.run(team.start) if loop == "trio" else asyncio.run(team.start())
    assert json.loads(result.output) == [
        '{"EUR": 5.0}',
        "Error: ZeroDivisionError: division by zero",
        json.dumps(loop != "none"),
    ]
    offered = model.requests[0].json["tools"][0]["function"]
    assert (offered["description"], offered["parameters"]["required"]) == ("Converts dollars.", ["amount", "to"])
    assert offered["parameters"]["properties"]["to"] == {"enum": ["EUR", "NOK"]}


def with_tool(function):
    workflow = {"agents": {"x": {"tools": ["f"]}}, "tasks": [{"id": "a", "agent": "x", "prompt": "go"}]}
    return ditto.Team(workflow, tools={"f": function})


def test_the_schemas_in_recorded_keys_stay_the_same(model, inside):
    text, whole, null = {"type": "string"}, {"type": "integer"}, {"type": "null"}
    cases = [
        (float, {"type": "number"}),
        (bool, {"type": "boolean"}),
        (list, {"type": "array"}),
        (dict[str, int], {"type": "object"}),
        (Literal["only"], {"enum": ["only"]}),
        (Literal["z", 1, "a"], {"enum": ["z", 1, "a"]}),
        (Optional[str], {"anyOf": [text, null]}),  # noqa: UP045
        (None | int, {"anyOf": [null, whole]}),
        (list[Annotated[int, "Age"]], {"type": "array", "items": whole | {"description": "Age"}}),
        (tuple[int, int], {}),
    ]

    def f(value): ...

    for annotation, schema in cases:
        f.__annotations__ = {"value": annotation}
        with_tool(f).run()
        assert model.requests[-1].json["tools"][0]["function"]["parameters"] == {
            "type": "object",
            "properties": {"value": schema},
            "required": ["value"],
            "additionalProperties": False,
        }


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Box:
    kilos: int
    speed: Speed = Speed.SLOW

    def __post_init__(self):
        if self.kilos < 0:
            raise ValueError("too light")


class Order(TypedDict):
    boxes: list[Box]


def test_arguments_arrive_as_their_annotated_types(model, inside):
    received = []

    def ship(order: Annotated[Order, "What to send"], speed: Speed | None = None):
        received.append((order, speed))

    model.answer = calling(
        ("f", {"order": {"boxes": [{"kilos": 2}]}, "speed": "fast"}),
        ("f", {"order": {"boxes": [{"kilos": "two"}]}}),
        ("f", {"order": {"boxes": [{"kilos": -1}]}}),
    )
    _, mistyped, refused = json.loads(with_tool(ship).run().output)
    assert received == [({"boxes": [Box(2)]}, Speed.FAST)]
    assert "integer" in mistyped and "too light" in refused
    schema = model.requests[0].json["tools"][0]["function"]["parameters"]
    assert schema["properties"]["order"] == {"$ref": "#/$defs/Order", "description": "What to send"}
    assert schema["$defs"]["Speed"]["enum"] == ["fast", "slow"]


def test_a_function_may_return_such_types_too(model, inside):
    model.answer = calling(("f", {}))
    (result,) = json.loads(with_tool(lambda: [Box(2)]).run().output)
    assert json.loads(result) == [{"kilos": 2, "speed": "slow"}]


def test_a_type_that_cannot_be_converted_is_refused(inside):
    def ship(either: Box | Order): ...

    with pytest.raises(ditto.DittoError, match="tool 'f' has a parameter that cannot be given as JSON"):
        with_tool(ship)


def test_attachments_go_by_their_content(project, model):
    picture = b"\xff\xd8\xff\xe0 a JPEG by another name"
    project.write("scan.png", picture)
    project.write("notes.txt", "text")
    model.script("read")
    done = project.run("""
        on_failure: continue
        tasks: [{id: a, for_each: "{{ files('*.{png,txt}') }}", prompt: Read it., attachments: "{{ item }}"}]
    """)
    assert done.failures == {"a[notes.txt]": "INVALID_SOURCE"}
    assert f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}" in model.requests[0].body.decode()


def test_an_unknown_tool_is_found_before_the_run(project, model):
    done = project.run(agent_with("[read_files, 'mcp:github']"))
    assert done.code == 2 and "did you mean 'read_file'" in done.err and "add it to `mcp_servers`" in done.err
