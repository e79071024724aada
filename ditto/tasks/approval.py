"""A person's sign-off, which counts only for the very thing that was shown."""

from ditto.core.data import Json, digest, pack, unpack
from ditto.core.errors import Code, Failure, Held
from ditto.core.events import EventType
from ditto.core.records import Record


def of_action(record: Record) -> None:
    _decision(record, action=record.rendered)


def of_output(record: Record, output: Json, schema: Json, changes: Json = None, target: Json = None) -> Json:
    """The output, or the one approved in its place. `target` is the file that it goes to, and its SHA-256 now."""
    decision = _decision(
        record,
        output=pack(output),
        schema=schema,
        changes=dict(changes or {}),
        **({"target": target} if target else {}),
    )
    return unpack(decision["output"]) if "output" in decision else output


def _decision(record: Record, **shown: Json) -> dict[str, Json]:
    subject = digest(shown)
    decision = record.decision
    if not decision or decision["subject"] != subject:
        raise Held({"subject": subject, "again": bool(decision), **shown})
    if decision["verdict"] == EventType.REJECTED:
        reason = f": {decision['reason']}" if decision.get("reason") else ""
        raise Failure(Code.REJECTED, f"rejected{reason}", final=True)
    return decision
