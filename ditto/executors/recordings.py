"""The recording: model replies in a file that is made to be committed and reviewed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ditto.data import Json, digest, from_json, to_json, well_formed
from ditto.effects.actions import ModelCall
from ditto.effects.results import AnyResult
from ditto.errors import DittoError, Failure, InvalidFile, Problem
from ditto.files import disk
from ditto.specs.validation import validated
from ditto.state.shapes import ReplyEntry
from ditto.state.task import TaskState
from ditto.workflow.project import shown

FORMAT = 1
_HEADER = (
    "# Written by ditto. Commit it with the workflow; after a merge conflict, take either side and record again.\n"
)


def recording_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.recording.yaml")


def load(path: Path) -> dict[str, ReplyEntry]:
    """Entries by key. A file that is not there has none."""
    if not path.exists():
        return {}
    try:
        text = disk.read_text(path, name := shown(path))
    except Failure as failure:
        raise DittoError(failure.message) from None
    if marker := re.search(r"^(<{7}|={7}|>{7}).*", text, re.MULTILINE):
        message = "this recording has a merge conflict; take either side, and record again"
        raise InvalidFile([Problem(name, text.count("\n", 0, marker.start()) + 1, 1, message, marker[0])])
    if (version := re.search(r"^format: *([0-9]{1,9})$", text, re.MULTILINE)) and int(version[1]) > FORMAT:
        raise DittoError(
            f"{name} has recording format {version[1]}, and this ditto reads up to format {FORMAT}; upgrade ditto"
        )
    document = validated(text, name, "recording")
    document.check()
    for index, entry in enumerate(document.data["replies"]):
        try:
            from_json(entry.get("native", "null"))
        except ValueError as error:
            document.report(("replies", index, "native"), f"not valid JSON: {error}")
    document.check()
    return {entry["key"]: entry for entry in document.data["replies"]}


def save(path: Path, entries: Iterable[ReplyEntry]) -> None:
    """Sorts entries by task, keeping each task's own in order. Leaves the file alone if nothing has changed."""
    from ditto.formats.yaml_writer import to_yaml

    ordered = sorted(entries, key=lambda entry: entry["task"])
    if ordered != list(load(path).values()):
        try:
            disk.replace(path, (_HEADER + to_yaml({"format": FORMAT, "replies": ordered})).encode())
        except OSError as error:
            raise DittoError(f"cannot write {shown(path)}: {error.strerror}; `resume` will try again") from None


def entry_for(task: str, key: str, request: str, reply: AnyResult, asked: str | None = None) -> ReplyEntry:
    """An entry has no time, token count or request id, so that the same replies give the same bytes."""
    entry = ReplyEntry(task=well_formed(task), key=key, request=well_formed(request), reply=well_formed(reply["text"]))
    if reply.get("tool_calls"):
        entry |= {"tool_calls": reply["tool_calls"], "model": reply["model"], "native": to_json(reply["native"])}
    if problem := reply.get("problem"):
        entry["problem"] = well_formed(problem)
    if reply.get("model") not in (None, asked):
        entry["model"] = reply["model"]
    if spent := reply.get("spent"):
        entry["spent"] = to_json(spent)
    return entry


def reply_in(entry: ReplyEntry) -> AnyResult:
    reply: AnyResult = {
        "text": entry["reply"],
        "tool_calls": entry.get("tool_calls", []),
        "problem": entry.get("problem"),
        "model": entry.get("model"),
        "native": from_json(entry.get("native", "null")),
        "reused": True,
    }
    return reply | {"spent": from_json(entry["spent"])} if "spent" in entry else reply


def used_under(task: TaskState) -> Iterator[ReplyEntry]:
    """The replies of the tasks that succeeded and, of candidates, only the winner's."""
    if task.status.succeeded:
        yield from (reply.entry for reply in task.attempts.replies.values())
    if task.defers_caching and task.error:
        return
    for child in task.children:
        if not child.is_candidate or child.name == task.winner:
            yield from used_under(child)


def as_text(call: ModelCall) -> str:
    """A request as a recording shows it: the messages since the model's last reply, with settings in the first turn."""
    last_reply = max((index for index, each in enumerate(call.messages) if each["role"] == "assistant"), default=-1)
    settings: Mapping[str, Json] = {
        "params": call.params,
        "schema": call.schema,
        "tools": call.tools,
        "fallback": call.fallback,
    }
    lines = []
    if last_reply < 0:
        lines = [f"model: {call.model}", *(f"{name}: {to_json(value)}" for name, value in settings.items() if value)]
    for message in call.messages[last_reply + 1 :]:
        lines.append(f"[{message['role']}]")
        if message["role"] == "user":
            lines.append(message.get("gist", message["content"]))
            lines += [f"attachment: {each['name']} {digest(each['data'])}" for each in message.get("attachments", ())]
        else:
            lines.append(message["content"])
    # YAML can show text as it is only if no line ends in a space and none holds a tab.
    return "".join(f"{line.expandtabs(4).rstrip()}\n" for line in "\n".join(lines).split("\n"))
