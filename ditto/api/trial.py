"""Tries a model by running a small workflow on it, and says which setting mends whatever did not work."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ditto.api.result import RunResult, WorkflowFailed
from ditto.api.team import Team
from ditto.errors import Code, DittoError, InvalidFile
from ditto.loader.settings import load_settings
from ditto.providers.dialects import DIALECTS
from ditto.state.envelope import Event
from ditto.state.events import CallFailed
from ditto.views.figures import dollars
from ditto.views.lines import LinePrinter
from ditto.views.outcome import StatsJson, TaskJson
from ditto.words import count
from ditto.workflow.project import find_project
from ditto.workflow.settings import Provider

_PARAMS = {"max_tokens": 4000}  # enough for a model that reasons first
_WORKFLOW = {
    "name": "try",
    "on_failure": "continue",
    "agents": {
        "assistant": {"params": _PARAMS},
        "forecaster": {"params": _PARAMS, "tools": ["weather"], "max_iterations": 3},
    },
    "tasks": [
        {"id": "answer", "agent": "assistant", "prompt": "What is the capital of France? Answer in one word."},
        {
            "id": "tools",
            "agent": "forecaster",
            "dependencies": ["answer"],
            "context": [],
            "prompt": "What is the weather in Paris?",
        },
        {
            "id": "schema",
            "agent": "assistant",
            "dependencies": ["answer"],
            "context": [],
            "prompt": "Extract the order. Maria ordered 7 lamps.",
            "fields": {"customer": "string", "quantity": "integer"},
        },
    ],
}
# A pattern for a failure's message, and what to do about it. The first that matches is given.
_REMEDIES = (
    (r"api_key_command", "Run that command yourself. It must print the key, and nothing else."),
    (r"HTTP 40[13]|API key", "Check the key. If the server wants it in a header of its own, set `headers` {where}."),
    (r"HTTP 40[04].*\b(model|deployment)\b.*(not|exist)|HTTP 404: model", "Check the model's name, after the slash."),
    (r"HTTP 40[45]|`base_url`", "Check `base_url` {where}, and that the server speaks `api: {api}`."),
    (r"is not in the `", "Set `api` {where} to chat, responses, anthropic or gemini, or else set `stream: false`."),
    (r"ended before it was complete|was silent|broke", "A proxy may be cutting streams. Set `stream: false` {where}."),
    (r"cannot connect", "Check that the server is up, `base_url` {where}, and HTTPS_PROXY and NO_PROXY."),
    (r"HTTP 4(00|22)", "If this is a gateway to a known provider, name that provider with `dialect` {where}."),
)
_TOOLS_REMEDY = (
    "The model needs a chat template with tools, and the server a parser for them: start vLLM with "
    "`--enable-auto-tool-choice --tool-call-parser NAME`, or llama.cpp with `--jinja`. Or use another model."
)


class Finding(NamedTuple):
    subject: str
    worked: bool
    outcome: str
    advice: Sequence[str] = ()


class Trial(NamedTuple):
    title: str
    findings: list[Finding]
    stats: StatsJson
    cost: Callable[[Sequence[StatsJson]], Finding]  # of this trial's calls and of any others


def run_trial(model: str | None, config: str | None) -> Trial:
    """The run is kept in a temporary folder, so it leaves nothing in the project."""
    settings = load_settings(find_project(config), {})
    if not (model := model or settings.variables.get("DITTO_MODEL") or settings.model):
        raise DittoError("name a model to try, such as `ditto try openai/gpt-6-luna`")
    try:
        model = settings.resolve(model)
    except LookupError as error:
        raise DittoError(str(error)) from None
    name, _, model_name = model.partition("/")
    observer = _Observer(model, settings.providers[name].for_model(model_name))
    with tempfile.TemporaryDirectory(prefix="ditto-try-") as state:
        tools = {"weather": observer.weather}
        team = Team(_WORKFLOW, model=model, config=config, state=state, tools=tools, on_progress=observer.on_progress)
        team.store.subscribe(observer.on_event)
        try:
            with suppress(WorkflowFailed):
                team.run(wait=True)
        except InvalidFile as error:  # such as a missing key, whose place in this workflow means nothing to the user
            raise DittoError("; ".join(problem.message for problem in error.problems)) from None
        result = team.get_workflow_result()
        assert result
        return Trial(observer.title, list(observer.findings(result)), result.stats, observer.cost)


class _Observer:
    def __init__(self, model: str, provider: Provider) -> None:
        self._model, self._provider = model, provider
        self._where = f"under `providers.{provider.name}` in ditto.yaml"
        self._printer = LinePrinter("info")
        self._stream_notices: list[str] = []
        self._faults = defaultdict[str, list[str]](list)  # by task
        self._tool_was_called = False

    def weather(self, city: str) -> str:
        """Gets the weather in a city."""
        self._tool_was_called = True
        return "Sunny, 21 degrees"

    def on_progress(self, doing: str, done: int, total: int) -> None:
        if "Set `stream" in doing:
            self._stream_notices.append(doing)
        else:
            self._printer.print_progress(doing, done, total)

    def on_event(self, event: Event) -> None:
        if isinstance(event.body, CallFailed):
            self._faults[event.task].append(event.body.message)

    @property
    def title(self) -> str:
        dialect = f" and the dialect `{self._provider.dialect}`" if self._provider.dialect in DIALECTS else ""
        return f"{self._model}, with the api `{self._provider.api}`{dialect}"

    def findings(self, result: RunResult) -> Iterator[Finding]:
        answer, tools, schema = (result.tasks[name] for name in ("answer", "tools", "schema"))
        if answer["status"] != "completed":
            yield self._failure("answer", answer)
            return
        yield Finding("answer", True, "the model answered", self._retried("answer"))
        yield self._streaming()
        yield self._tools(tools)
        yield self._schema(schema)

    def _streaming(self) -> Finding:
        if not self._provider.stream:
            return Finding("streaming", True, "not tried, since `stream` is false")
        outcome = "works with a change" if self._stream_notices else "the reply came as a stream"
        if any("`stream: false`" in notice for notice in self._stream_notices):
            outcome = "not available, but whole replies work"
        return Finding("streaming", True, outcome, self._stream_notices)

    def _tools(self, task: TaskJson) -> Finding:
        if self._tool_was_called and task["error"] and task["error"]["code"] == Code.MAX_ITERATIONS:
            advice = "The server handles tools, but this model may be too small to use them well."
            return Finding("tools", True, "the model kept calling its tool, and gave no answer", [advice])
        if task["status"] != "completed":
            failure = self._failure("tools", task)
            is_unsupported = not self._tool_was_called and re.search("tool|function", failure.outcome)
            return failure._replace(advice=[_TOOLS_REMEDY]) if is_unsupported else failure
        if not self._tool_was_called:
            return Finding("tools", False, "the model answered without calling its tool", [_TOOLS_REMEDY])
        return Finding("tools", True, "the model called a tool, and answered after its result", self._retried("tools"))

    def _schema(self, task: TaskJson) -> Finding:
        other_api = f" Some servers enforce one only with `api: chat`, {self._where}." * (self._provider.api != "chat")
        unenforced = f"The server does not seem to enforce schemas, so ditto has to ask again.{other_api}"
        if task["status"] != "completed":
            failure = self._failure("schema", task)
            return failure._replace(advice=[unenforced]) if task["usage"]["parsing_errors"] else failure
        if repairs := task["usage"]["parsing_errors"]:
            return Finding("schema", True, f"the reply matched after {count(repairs, 'repair')}", [unenforced])
        return Finding("schema", True, "the first reply matched", self._retried("schema"))

    def cost(self, runs: Sequence[StatsJson]) -> Finding:
        if not (tokens := sum(each["input_tokens"] + each["output_tokens"] for each in runs)):
            advice = f"A budget needs usage, which a whole reply may have. Set `stream: false` {self._where}."
            return Finding("cost", True, "the server reported no usage", [advice] if self._provider.stream else [])
        used = f"{count(sum(each['calls'] for each in runs), 'call')} used {count(tokens, 'token')}"
        if None in (costs := [each["cost_usd"] for each in runs]):
            advice = "To count dollars, give the model a `price` under `models` in ditto.yaml."
            return Finding("cost", True, f"{used}, at an unknown price", [advice])
        return Finding("cost", True, f"{used}, for {dollars(sum(filter(None, costs)))}")

    def _failure(self, subject: str, task: TaskJson) -> Finding:
        message = task["error"]["message"].removeprefix(f"{self._model}: ") if task["error"] else task["status"]
        remedies = [remedy for pattern, remedy in _REMEDIES if re.search(pattern, message)][:1]
        advice = [remedy.format(where=self._where, api=self._provider.api) for remedy in remedies]
        return Finding(subject, False, message, advice)

    def _retried(self, task: str) -> list[str]:
        return [f"A try before that failed: {message}" for message in dict.fromkeys(self._faults[task])]
