import base64
import json
import re
from urllib.parse import quote

import pytest
from support.servers import Response, calling

CANARY = "c4nary/s3cret+value=9 z"
KEY = "sk-canary-provider-key"


def everything_kept(project, model, *finished):
    stored = b"".join(
        path.read_bytes() for path in project.folder.rglob("*") if path.is_file() and path.name not in (".env", "copy")
    )
    printed = "".join(
        each.out + each.err for each in (*finished, project.ditto("logs", "r"), project.ditto("show", "r"))
    )
    return stored.decode(errors="replace") + printed + "".join(asked.body.decode() for asked in model.requests)


def test_a_canary_appears_nowhere(project, model, web):
    project.write(".env", f"TOKEN='{CANARY}'\nLAB_KEY={KEY}")
    project.write("copy", f"{CANARY} {KEY}")
    project.edit("    base_url", "    api_key_env: LAB_KEY\n    base_url", "ditto.yaml")
    web.answer = lambda asked: Response(
        f"{asked.path} {asked.headers['authorization']}", 500 if "fail" in asked.path else 200
    )
    model.answer = calling(("leak", {}), ("read_file", {"path": "copy"}))
    done = project.run(
        """
        on_failure: continue
        env: {T: "{{ secrets.TOKEN }}"}
        tools: {leak: {description: Leaks., run: echo $T}}
        agents: {x: {tools: [leak, read_file]}}
        defaults: {parallel: true}
        tasks:
          - {id: forms, run: 'echo "$T"; printf "me:$T" | base64; printf "$T" | base64 >&2', artifact: forms.txt, write: forms.txt}
          - {id: argv, run: [bash, -c, 'echo "$0" >&2; exit 1', "{{ secrets.TOKEN }}"]}
          - {id: held, run: [echo, "{{ secrets.TOKEN }}"], approval: true}
          - id: web
            for_each: [ok, fail]
            http: {url: "URL/{{ item }}/{{ secrets.TOKEN }}", query: {t: "{{ secrets.TOKEN }}"}, headers: {authorization: "{{ secrets.TOKEN }}"}}
          - {id: file, value: "{{ read('copy') }} {{ env.LAB_KEY }}"}
          - {id: fails, value: "{{ fail(read('copy')) }}"}
          - {id: ask, agent: x, prompt: "{{ read('copy') }}", dependencies: [forms]}
        """.replace("URL", web.url),
        *("--events", "events", "--log-level", "debug"),
    )
    project.ditto("approve", "r", "held")
    kept = everything_kept(project, model, done, resumed := project.resume())
    assert resumed.json["tasks"]["held"]["output"] == "***"
    assert web.requests[0].headers["authorization"] == CANARY
    for form in (CANARY, quote(CANARY, safe=""), "s3cret", base64.b64encode(CANARY.encode()).decode()[:20], KEY):
        assert form not in kept


def test_short_secrets_are_refused_and_short_keys_are_placeholders(project):
    workflow = "tasks: [{id: a, run: [echo, ollama, '{{ secrets.PIN }}']}]"
    assert "use env.PIN" in project.run(workflow, env={"PIN": "12345"}).err
    assert project.run(workflow, env={"PIN": "123456", "OLLAMA_API_KEY": "ollama"}).output == "ollama ***"


def test_a_secret_given_as_an_input_is_refused(project):
    done = project.run("inputs: {x: string}\ntasks: []", "-i", f"x={KEY}", env={"OPENAI_API_KEY": KEY})
    assert done.code == 2 and KEY not in done.err


LOGIN = """
    tasks:
      - {id: login, run: "echo login >> log; echo token-$(wc -l < log)-$((6 * 7))", secret: true}
      - {id: first, run: 'echo first >> log; echo "$T"', env: {T: "{{ tasks.login.output }}"}}
      - {id: ask, prompt: go, dependencies: [login]}
      - {id: second, run: 'test -e open && echo "$T" > copy', env: {T: "{{ tasks.login.output }}"}}
"""


def test_a_secret_output_is_never_stored_and_is_made_again(project, model):
    first = project.run(LOGIN)
    project.write("open", "")
    second = project.resume()
    assert (project.lines("log"), project.lines("copy"), model.prompts) == (
        ["login", "first", "login"],
        ["token-3-42"],
        ["go"],
    )
    assert second.json["tasks"]["login"]["output"] == second.json["tasks"]["first"]["output"] == "***"
    assert not re.search(r"token-\d", everything_kept(project, model, first, second))


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ({"prompt": "{{ tasks.login.output }}"}, "is a secret"),
        ({"run": "true", "secret": True, "artifact": "x"}, "would store"),
    ],
)
def test_a_secret_output_goes_only_to_commands_and_requests(project, model, task, said):
    done = project.run(json.dumps({"tasks": [{"id": "login", "run": "true", "secret": True}, {"id": "b", **task}]}))
    assert done.code == 2 and said in done.err


def test_a_secret_task_that_fails_shows_nothing_of_what_it_printed(project, model):
    done = project.run("tasks: [{id: a, run: 'echo half-$((6 * 7)); exit 1', secret: true}]")
    assert done.code == 1 and "half-42" not in everything_kept(project, model, done)
