"""`ditto try`."""

import pytest
from providers.fakes.base import KEY, Turn
from support.servers import Response, Say, events

ORDER = '{"customer": "Maria", "quantity": 7}'


def capable(asked):
    if b"Maria" in asked.body:
        return Turn(ORDER)
    return (
        Turn(calls=[("weather", {"city": "Paris"})])
        if b"Paris" in asked.body and b"Sunny" not in asked.body
        else Turn("Paris")
    )


def marks(run):
    return {line.split()[1]: line[0] for line in run.out.splitlines()[1:] if line[0] != " "}


@pytest.fixture
def lab(project, caller, fake, name):
    project.write(
        "ditto.yaml", caller.config | {"models": {"it": {"name": f"{name}/m", "price": {"input": 1, "output": 1}}}}
    )
    project.env["LOOPBACK_KEY"] = KEY
    fake.answer = capable
    return fake


@pytest.mark.parametrize("name", ["openai", "anthropic", "google", "lab"])
def test_a_provider_that_can_do_everything(project, lab):
    run = project.ditto("try", "it")
    assert (run.code, marks(run)) == (0, dict.fromkeys(("answer", "streaming", "tools", "schema", "cost"), "✓"))
    assert len(lab.requests) == 4 and not (project / ".ditto").exists()


@pytest.mark.parametrize("name", ["lab"])
def test_each_weakness_comes_with_its_remedy(project, lab):
    def weak(asked):
        if asked.json.get("stream"):
            return lab.error(400, "Streaming is not supported")
        return Turn(ORDER if "cannot be used" in asked.last else "Paris")

    lab.answer = weak
    run = project.ditto("try", "lab/unpriced")
    assert (run.code, marks(run)) == (1, {"answer": "✓", "streaming": "!", "tools": "✗", "schema": "!", "cost": "!"})
    for words in ("`stream: false` under `providers.lab`", "--tool-call-parser", "after 1 repair", "a `price`"):
        assert words in run.out


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (Response("Not Found", 404), "speaks `api: chat`"),
        (Response({"error": "The model `m` does not exist"}, 404), "model's name"),
        (Response({"error": "Who are you?\x1b[2J"}, 401), "set `headers`"),
        (Response({"type": "message", "content": []}), "Set `api`"),
        (events({"choices": [{"delta": {"content": "Pa"}}]}), "Set `stream: false`"),
        (Say("Pa", "length"), "token limit"),
    ],
)
def test_with_no_answer_nothing_else_is_tried(project, model, answer, remedy):
    model.script(answer)
    run = project.ditto("try")
    assert (run.code, marks(run)) == (1, {"answer": "✗"})
    assert remedy in run.out and "\x1b" not in run.out
    assert len(set(model.prompts)) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((), "name a model"), (("grok/m",), "did you mean 'groq'"), (("groq/m",), "set GROQ_API_KEY")],
)
def test_what_is_missing_is_said_first(project, arguments, words):
    run = project.ditto("try", *arguments)
    assert run.code == 2 and words in run.err and "<workflow>" not in run.err
