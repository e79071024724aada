"""Where work is done: queues, folders, secrets and large values."""

import base64
import json
import sys
from itertools import product
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from support.project import REPOSITORY, eventually, is_alive
from support.servers import Response, Say, calling, free_port, working, write

pytestmark = pytest.mark.live

CANARY = 'c4nary/s3cret+"value"=9 z'
KEY = "sk-canary-provider-key"


def checkout(project, name, *arguments, **options):
    """A worker in a folder of its own, as on another machine."""
    project.write(f"../{name}/ditto.yaml", project.read("ditto.yaml"))
    return project.worker(name, *arguments, cwd=f"../{name}", **options)


def test_queues_route_work_and_the_worker_is_named(project, model):
    project.configure()
    gpu, build = project.named("gpu"), project.named("build")
    project.worker("usual")
    project.worker("gpu", "--queue", gpu)
    project.worker("build", "--queue", build)
    project.write("inner.yaml", "tasks: [{id: x, run: 'true'}]")
    model.answer = calling(("note", {}))
    workflow = """
        tools: {note: {description: Notes., run: "true"}}
        agents: {seer: {queue: GPU, tools: [note]}}
        tasks:
          - {id: plain, run: "true"}
          - {id: agents, agent: seer, prompt: go}
          - {id: both, agent: seer, prompt: go, queue: BUILD}
          - {id: group, queue: BUILD, tasks: [{id: file, workflow: inner.yaml}]}
    """
    tasks = project.run(workflow.replace("GPU", gpu).replace("BUILD", build)).json["tasks"]
    assert [tasks[name]["workers"] for name in ("plain", "agents", "both")] == [
        [project.named("usual")],
        [gpu],
        [gpu, build],
    ]
    assert project.show("group.file.x")["workers"] == [build]
    for command in (("show", "r"), ("show", "r", "agents"), ("logs", "r")):
        assert gpu in project.ditto(*command).out
    project.edit(f"queue: {build}", f"queue: {gpu}")
    assert (project.resume().code, len(project.events("effect_finished"))) == (0, 8)


def test_secrets_and_keys_stay_on_the_worker(project, temporal, model, web):
    project.edit("    base_url", "    api_key_env: LAB_KEY\n    base_url", "ditto.yaml")
    project.configure()
    held = "sk-the-runner-has-this-too"
    env = {"TOKEN": CANARY, "LAB_KEY": KEY, "HOOK": f"{web.url}/hook?k=1", "OPENAI_API_KEY": held}
    checkout(project, "x", env=env)
    project.edit(model.url, f"http://127.0.0.1:{free_port()}", "ditto.yaml")  # only the worker knows where the model is
    web.answer = lambda asked: Response(f"{asked.path} {asked.body.decode()}")
    model.answer = lambda asked: Say(asked.headers["authorization"])
    done = project.run(
        """
        tasks:
          - {id: forms, run: 'echo "$T"; printf "$T" | base64; echo marker-$((6 * 7))', env: {T: "{{ secrets.TOKEN }}"}}
          - {id: key, run: [printf, "{{ env.OPENAI_API_KEY }}"]}
          - id: web
            http: {url: "URL/{{ secrets.TOKEN }}", query: {t: "{{ secrets.TOKEN }}"}, json: {t: "{{ secrets.TOKEN }}"}, headers: {x-t: "is {{ secrets.TOKEN }}"}}
          - {id: hook, http: {url: "{{ secrets.HOOK }}", query: {more: 2}}}
          - {id: ask, prompt: go}
          - {id: lacking, run: [echo, "{{ secrets.ABSENT }}"]}
        """.replace("URL", web.url),
        env={"OPENAI_API_KEY": held},
    )
    assert [done.json["tasks"][name]["output"] for name in ("forms", "key", "ask")] == [
        "***\n***\nmarker-42",
        "***",
        "Bearer ***",
    ]
    assert done.failures == {"lacking": "NO_WORKER"} and "the secret ABSENT is not set" in done.err
    asked, url = web.requests[0], urlsplit(web.requests[0].path)
    assert (url.path, parse_qs(url.query)) == (f"/{quote(CANARY)}", {"t": [CANARY]})
    assert (asked.json, asked.headers["x-t"], web.requests[1].path) == (
        {"t": CANARY},
        f"is {CANARY}",
        "/hook?k=1&more=2",
    )
    kept = temporal.stored + b"".join(path.read_bytes() for path in project.folder.rglob("*") if path.is_file())
    assert b"marker-42" in temporal.stored, "results cannot be read in the store, so the search proves nothing"
    for secret in (b"s3cret", KEY.encode(), held.encode()):
        assert secret not in kept
    for secret, offset in product((CANARY, KEY, held), range(3)):
        assert base64.b64encode(b"x" * offset + secret.encode())[4:-4] not in kept


def test_an_attempt_stays_in_one_folder(project, model):
    project.configure()
    for name in "xy":
        project.write(f"../{name}/name", name)
        checkout(project, name, "--concurrency", 2)
    turns = [[("where", {}), ("read_file", {"path": "name"})] * 2] * 2

    def answer(asked):
        done = sum(message["role"] == "assistant" for message in asked.messages)
        said = {message["content"].strip() for message in asked.messages if message["role"] == "tool"}
        return Say(calls=turns[done]) if done < len(turns) else "".join(said)

    model.answer = answer
    done = project.run("""
        tools: {where: {description: Says., run: cat name}}
        agents: {a: {tools: [where, read_file]}}
        tasks: [{id: a, for_each: "{{ range(4) }}", agent: a, prompt: go}]
    """)
    assert len(done.output) == 4 and set(done.output) <= {"x", "y"}


def test_files_are_handed_on_only_through_shared_storage(project):
    other = project.named("other")
    project.write("made", "stale")
    workers = [checkout(project, "x"), checkout(project, "y", "--queue", other)]
    workflow = """
        on_failure: continue
        defaults: {parallel: true}
        tasks:
          - {id: make, run: echo fresh > made}
          - {id: same, run: cat made, dependencies: [make]}
          - {id: other, run: cat made, dependencies: [same], queue: OTHER}
          - {id: read, value: "{{ read('made') | trim }}", dependencies: [make]}
          - {id: listed, value: "{{ files('m*')[0].text | trim }}", dependencies: [make]}
          - {id: save, value: fresh, write: saved}
          - {id: saved, run: cat saved, dependencies: [save]}
          - {id: apart, run: echo fresh, queue: OTHER}
    """.replace("OTHER", other)
    done = project.run(workflow)
    assert done.failures == dict.fromkeys(("other", "read", "listed", "saved"), "NOT_SHARED")
    assert f"make changed made in the folder of worker {project.named('x')}" in done.err
    for worker in workers:
        worker.signal(15)
        worker.wait()
    checkout(project, "v", "--workdir", project.folder)
    checkout(project, "w", "--workdir", project.folder, "--queue", other)
    tasks = project.resume("--from", "make").json["tasks"]
    assert {task["output"] for name, task in tasks.items() if name != "make"} == {"fresh"}


def test_verified_changes_come_home_from_a_workers_own_checkout(project, model):
    project.configure()
    for folder in (".", "../x"):
        project.write(f"{folder}/src/a", "old")
    checkout(project, "x")
    model.answer = working([write("src/a", "new")])
    done = project.run("""
        agents: {x: {tools: [write_file]}}
        tasks: [{id: a, agent: x, prompt: go, write_scope: src/, verify: [{run: grep new src/a}]}]
    """)
    assert (done.code, project.read("src/a"), project.read("../x/src/a")) == (0, "new", "old")


def test_large_values_need_a_store_that_is_shared(project):
    checkout(project, "x")
    tasks = [{"id": "in", "run": "wc -c", "stdin": "{{ 'x' * 3000000 }}"}, {"id": "out", "run": "seq 400000"}]
    workflow = json.dumps({"on_failure": "continue", "defaults": {"parallel": True}, "tasks": tasks})
    done = project.run(workflow)
    assert done.failures == {"in": "NOT_SHARED", "out": "NOT_SHARED"} and "set `engine.store`" in done.err
    for queue, store, code in (("apart", "store", 1), ("shared", "../store", 0)):
        project.configure(store=store, queue=project.named(queue))
        checkout(project, queue)
        done = project.resume()
        assert done.code == code and ("must be the same folder" in done.err) == bool(code)
    assert (done.json["tasks"]["in"]["output"], done.output[-6:]) == ("3000000", "400000")
    assert not list((project / "../store").iterdir())


def test_an_mcp_server_has_the_workers_secret_and_ends_with_the_run(project, model):
    server = {
        "command": [sys.executable, str(REPOSITORY / "tests/support/mcp_server.py")],
        "env": {"T": "is {{ secrets.TOKEN }}"},
    }
    project.append("ditto.yaml", f"mcp_servers: {json.dumps({'lab': server})}\n")
    project.configure()
    checkout(project, "x", env={"TOKEN": CANARY})
    model.answer = calling(("read_file", {"name": "T"}))
    done = project.run("agents: {x: {tools: ['mcp:lab']}}\ntasks: [{id: a, agent: x, prompt: go}]")
    assert json.loads(done.output) == ["is ***"]
    (pid,) = project.lines("../x/mcp-pids")
    eventually(lambda: not is_alive(pid))


def test_provider_limits_hold_across_workers(project, model):
    project.edit("    base_url", "    concurrency: 1\n    base_url", "ditto.yaml")
    project.configure()
    for name in "xy":
        project.worker(name)
    model.answer = lambda asked: model.closing.wait(0.1) or "ok"
    assert (project.run("tasks: [{id: a, for_each: '{{ range(6) }}', prompt: go}]").code, model.peak) == (0, 1)
