"""What passes between a runner and a worker.

An answer has the `worker`, and one of `result`, `failure`, or `abandoned` if the worker was told to stop.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from ditto import limits
from ditto.data import Json, sha256
from ditto.effects.actions import Checks, Command, Effect, Sandbox, WorkingCopy
from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.frozen import frozen

# The activities' names. The number changes with the form of a job or an answer.
PERFORM, ROLL_CALL, FAREWELL = "ditto.perform.1", "ditto.roll-call", "ditto.farewell"
_LARGEST = limits.MIB  # half of Temporal's limit, which a server may lower
_EFFECTS = {kind.__name__: kind for kind in get_args(Effect)}


@frozen
class Run:
    """Paths are relative to the project's folder, where they are inside it."""

    id: str
    workdir: str
    workflow_folder: str
    readable: list[str]
    private: list[str]


@frozen
class Job:
    run: Run
    label: str  # for the worker's log
    effect: Json
    idempotency_key: str
    secrets: dict[str, str]  # name → placeholder
    changes_before: dict[str, str]  # as `Whereabouts` gives them


def own_queue(worker: str) -> str:
    return f"worker:{worker}"


def roll_call_queue(queue: str) -> str:
    """A worker with no free slot stops polling its queue, so Temporal cannot tell it from one that is gone."""
    return f"roll-call:{queue}"


def job_from(data: Json) -> Job:
    return Job(**data | {"run": Run(**data["run"])})


def effect_as_data(effect: Effect) -> Json:
    return {"type": type(effect).__name__, **asdict(effect)}


def effect_from(data: Json) -> Effect:
    fields = dict(data)
    kind = _EFFECTS[fields.pop("type")]
    if draft := fields.get("working_copy"):
        fields["working_copy"] = WorkingCopy(**draft | {"scope": tuple(draft["scope"])})
    if sandbox := fields.get("sandbox"):
        fields["sandbox"] = Sandbox(**sandbox | {"writable": tuple(sandbox["writable"])})
    if kind is Checks:
        fields["steps"] = [(effect_from(each | {"type": Command.__name__}), *rest) for each, *rest in fields["steps"]]
    effect: Effect = kind(**fields)
    return effect


def packed(value: Json, run_id: str, store: Path | None) -> bytes:
    """What is too large for Temporal goes to the store, and only its name is sent."""
    content = json.dumps(value).encode()
    if len(content) <= _LARGEST:
        return content
    if not store:
        message = f"{len(content) / limits.MIB:.1f} MiB is too much to pass through Temporal"
        raise Failure(Code.NOT_SHARED, f"{message}; set `engine.store` to a folder that all machines share", final=True)
    name = f"{run_id}/{sha256(content)}"
    try:
        disk.replace(store / name, content)
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot write in `engine.store`: {error.strerror}") from None
    return json.dumps({"stored": name}).encode()


def unpacked(payload: bytes, store: Path | None) -> Json:
    value = json.loads(payload)
    if "stored" not in value:
        return value
    try:
        if store:
            return json.loads((store / value["stored"]).read_bytes())
    except OSError as error:
        fault = f"cannot be read in {store} ({error.strerror})"
    else:
        fault = "has no store here to be read from"
    message = f"a large value {fault}; `engine.store` must be the same folder for the runner and every worker"
    raise Failure(Code.NOT_SHARED, message, final=True)
