"""High concurrency under a low limit on open files."""

import json
import resource
import threading
import time
from functools import partial

from support.servers import Response, Server


def limit(soft, hard=None):
    return partial(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard or soft))


def fan_outs(size, *kinds):
    tasks = [{"id": f"t{n}", "for_each": f"{{{{ range({size}) }}}}", **kind} for n, kind in enumerate(kinds)]
    return json.dumps({"concurrency": size, "tasks": tasks, "output": "{{ tasks.t0.output }}"})


def test_a_soft_limit_is_raised_but_not_for_commands(project):
    together = "echo >> began; until [ $(wc -l < began) = 100 ]; do sleep 0.5; done; ulimit -Sn; ulimit -Hn"
    done = project.run(fan_outs(100, {"run": together}), setup=limit(200, 1000))
    assert done.output == ["200\n1000"] * 100


def test_requests_get_a_raised_limit_too(project, web):
    together = threading.Barrier(100, timeout=20)
    web.answer = lambda asked: Response({"n": together.wait()})
    assert len(project.run(fan_outs(100, {"http": {"url": web.url}}), setup=limit(64, 1000)).output) == 100


def test_under_a_hard_limit_work_waits_its_turn(project, model):
    def slowly(answer):
        return lambda asked: time.sleep(0.05) or answer

    model.answer = slowly("ok")
    servers = [Server(slowly(Response("ok"))) for _ in range(12)]  # connections to each are left idle
    kinds = [{"run": "sleep 0.2"}, {"prompt": "{{ item }}", "context": []}]
    done = project.run(fan_outs(200, *kinds), setup=limit(200))
    assert done.code == 0 and "no reply" not in done.err, done.err[-1000:]
    done = project.run(
        fan_outs(20, *({"http": {"url": each.url}} for each in servers)), "--run-id", "s", setup=limit(200)
    )
    for server in servers:
        server.__exit__()
    assert done.code == 0, done.err[-1000:]


def test_waiting_does_not_count_against_a_timeout(project):
    done = project.run(fan_outs(12, {"run": "sleep 0.3", "timeout": 2}), setup=limit(64))
    assert done.code == 0, done.err
