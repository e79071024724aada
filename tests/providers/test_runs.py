"""Providers as a user meets them: through ditto.yaml, variables and the command line."""

import random
import socket
import subprocess
import sys
import threading
from collections import Counter, defaultdict

import pytest
from providers.fakes.base import KEY, Turn
from support.project import REPOSITORY
from support.servers import DROP, Response, Say, events, streamed

ASK = "tasks: [{id: a, prompt: hi}]"


def batch(size):
    return {"tasks": [{"id": "each", "for_each": list(range(size)), "prompt": "{{ item }}"}]}


@pytest.mark.parametrize(
    ("name", "key", "address", "suffix", "path"),
    [
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1/", "/v1/responses"),
        ("anthropic", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "", "/v1/messages"),
        ("google", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "", "/v1beta/models/m:streamGenerateContent?alt=sse"),
        ("azure", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "/", "/openai/v1/chat/completions"),
    ],
)
def test_the_usual_variables_are_all_that_a_provider_needs(project, fake, name, key, address, suffix, path):
    fake.script(Turn('{"sky": "clear"}'))
    project.write(".env", f"{key}={KEY}\n{address}={fake.url}{suffix}\n")
    run = project.run("tasks: [{id: a, prompt: hi, fields: {sky: string}}]", "--model", f"{name}/m")
    assert run.output == {"sky": "clear"}
    assert (fake.requests[0].path, fake.heard[0].schema["required"]) == (path, ["sky"])


def test_ollama_host(project, model):
    project.write("ditto.yaml", "model: ollama/m")
    assert project.run(ASK, env={"OLLAMA_HOST": f"127.0.0.1:{model.port}"}).output == "re: hi"


def test_azure_without_an_endpoint_is_found_before_the_run(project):
    project.write("ditto.yaml", "model: azure/m\nproviders: {azure: {concurrency: 2}}")
    run = project.run(ASK, env={"AZURE_OPENAI_API_KEY": KEY})
    assert run.code == 2 and "set AZURE_OPENAI_ENDPOINT" in run.err


def test_mistakes_in_settings_are_all_reported(project):
    project.write(
        "ditto.yaml",
        """
        models:
          a: {price: {input: 1, output: 1}}
          b: {name: ollama/b, price: {input: -1, output: 1, cached: 1}}
          c: {name: ollama/c, price: {input: 1, output: 1}}
          d: {name: ollama/c, price: {input: 2, output: 1}}
          e: {name: nowhere/e, price: 3}
          f: [ollama/f]
        providers:
          lab: {api: antropic, concurrency: 0, tokens_per_minute: lots}
        """,
    )
    run = project.run(ASK)
    assert run.code == 2
    for words in (
        *("`name` is missing", "`input` must be at least 0", "did you mean 'cached_input'", "another price"),
        *("unknown provider 'nowhere'", "`price` must be a mapping", "`f` must be provider/name"),
        *("did you mean 'anthropic'", "`concurrency` must be at least 1", "a whole number", "needs a `base_url`"),
    ):
        assert words in run.err


def test_a_providers_concurrency(project, model):
    project.edit("    base_url", "    concurrency: 2\n    base_url", "ditto.yaml")
    pair = threading.Barrier(2, timeout=20)
    model.answer = lambda asked: (pair.wait(), model.closing.wait(0.02), "ok")[-1]
    assert project.run(batch(8)).output == ["ok"] * 8
    assert model.peak == 2


def test_a_stream_that_stalls_is_asked_for_again(project):
    whole = streamed(Say("ok")).body.encode()
    head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {len(whole)}\r\n\r\n".encode()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        lab = {"base_url": f"http://127.0.0.1:{listener.getsockname()[1]}", "timeout": "400ms"}
        project.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": lab}})
        running = project.start(ASK)
        with listener.accept()[0] as stalled:
            stalled.sendall(head + whole[:100])
            with listener.accept()[0] as second:
                second.sendall(head + whole)
                assert running.wait().output == "ok"
    assert "was silent for 0.4 s" in str(project.events("call_failed"))


def test_a_run_stopped_by_a_bad_key_resumes_with_a_good_one(project, serve):
    fake = serve("anthropic")
    env = {"ANTHROPIC_BASE_URL": fake.url, "DITTO_MODEL": "anthropic/m"}
    workflow = "tasks: [{id: a, prompt: hi, retries: 3}]"
    assert project.run(workflow, env=env | {"ANTHROPIC_API_KEY": "wrong"}).failures == {"a": "MODEL_FAILED"}
    assert len(fake.requests) == 1
    assert project.resume(env=env | {"ANTHROPIC_API_KEY": KEY}).output == "hello"


def flaky(model, log):
    """Fails 30% of requests, the same ones in every run, and logs the tokens that it reports for each prompt."""

    def answer(asked):
        spent = log[asked.prompt]
        dice = random.Random(f"{asked.prompt} {spent['calls']}")
        read, written = dice.randrange(1, 500), dice.randrange(1, 500)
        spent["calls"] += 1
        whole = Say(asked.prompt, tokens=(read, written))
        unbilled = [DROP, Response("", 500), Response("", 503), streamed(whole, cut_after=60)]
        if (roll := dice.random()) < 0.2:
            return dice.choice(unbilled)
        spent.update(input_tokens=read, output_tokens=written)
        usage = {"prompt_tokens": read, "completion_tokens": written}
        return events({"usage": usage, "error": {"message": "Oops"}}) if roll < 0.3 else whole

    model.answer = answer


def test_a_thousand_items_outlast_a_flaky_provider_and_usage_is_exact(project, model):
    flaky(model, log := defaultdict(Counter))
    project.append("ditto.yaml", "models: {m: {name: lab/m, price: {input: 1, output: 3}}}\n")
    assert project.run(batch(1000)).output == [str(number) for number in range(1000)]
    assert 0.27 < 1 - 1000 / len(model.requests) < 0.33

    recorded, cost = defaultdict(Counter), 0
    for event in project.events():
        if event["type"] in ("call_failed", "effect_finished"):
            usage = dict(event.get("result", event)["usage"])
            cost += usage.pop("cost_usd", 0)
            recorded[event["task"].removeprefix("each[").removesuffix("]")].update(usage, calls=1)
    assert recorded == log
    total = sum(log.values(), Counter())
    assert cost == pytest.approx((total["input_tokens"] + 3 * total["output_tokens"]) / 1e6)


def test_only_what_a_run_uses_is_imported(project, model):
    project.write("w.yaml", ASK)
    code = "import atexit, sys, ditto.cli; atexit.register(lambda: print(*sys.modules)); ditto.cli.main()"
    env = project.env | {"PYTHONPATH": str(REPOSITORY)}
    run = subprocess.run(
        [sys.executable, "-c", code, "run", "w.yaml"], cwd=project.folder, env=env, capture_output=True
    )
    watched = {"genai_prices", *(f"ditto.providers.{api}" for api in ("chat", "responses", "anthropic", "gemini"))}
    assert watched & set(run.stdout.decode().split()) == {"ditto.providers.chat"}
