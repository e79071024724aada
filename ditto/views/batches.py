"""The batches that a run has out with providers, as data and in words."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NotRequired, TypedDict

from ditto.state.batches import Batch
from ditto.state.envelope import timestamp
from ditto.state.run import RunState
from ditto.views.text import one_line
from ditto.words import count, duration, listing

_MOST_PROBLEMS = 3


class BatchJson(TypedDict):
    name: str  # ditto's
    id: str | None  # the provider's
    model: str
    calls: int
    done: int  # as of the latest poll
    since: str
    cancelled: bool
    problem: NotRequired[str]
    needs_answer: NotRequired[bool]
    candidates: NotRequired[list[str]]


def batches_as_json(state: RunState) -> list[BatchJson]:
    return [_as_json(batch) for batch in list(state.batches.open.values())]


def _as_json(batch: Batch) -> BatchJson:
    polled = batch.polled
    described = BatchJson(
        name=batch.name,
        id=batch.id,
        model=batch.model,
        calls=batch.contents.calls,
        done=polled.done,
        since=timestamp(batch.since),
        cancelled=batch.is_cancelled,
    )
    if polled.problem:
        described |= {
            "problem": polled.problem,
            "needs_answer": polled.needs_answer,
            "candidates": [*polled.candidates],
        }
    return described


def waiting_lines(state: RunState) -> Iterator[str]:
    """One line for each model, however many calls and batches it has, and another for those being cancelled."""
    by_model: defaultdict[tuple[str, bool], list[Batch]] = defaultdict(list)
    for batch in state.batches.open.values():
        if not batch.polled.needs_answer:
            by_model[batch.model, batch.is_cancelled].append(batch)
    for (model, is_cancelled), batches in by_model.items():
        calls, done = sum(each.contents.calls for each in batches), sum(each.polled.done for each in batches)
        since, ids = min(each.since for each in batches), [each.id for each in batches if each.id]
        where = "being cancelled at" if is_cancelled else "waiting at" if ids else "waiting for"
        clock = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(since))
        age = duration(max(0, time.time() - since))
        progress = f"{done:,} done, in {listing(ids, 2)}" if ids else "being sent"
        yield one_line(f"◔ {count(calls, 'call')} {where} {model} since {clock} ({age}): {progress}", 400)


def problem_lines(state: RunState, command: Callable[..., str]) -> Iterator[tuple[str, str | None]]:
    """`command` makes a command line for this run. Each line comes with its colour."""
    troubled = [batch for batch in state.batches.open.values() if batch.polled.problem]
    for batch in troubled[:_MOST_PROBLEMS]:
        what = f"Batch {batch.name}, of {count(batch.contents.calls, 'call')} to {batch.model}"
        yield one_line(f"? {what}: {batch.polled.problem}", 1000), "magenta" if batch.polled.needs_answer else "yellow"
        if batch.polled.needs_answer:
            for candidate in batch.polled.candidates:
                yield f"  If it is this one:  {command('batch', batch.name, '--id', candidate)}", None
            if not (batch.polled.candidates or state.stopping):
                yield f"  To try again, at no cost: {command('resume')}", None
            label = "If it is not there:" if batch.polled.candidates else "If that never works, give it up:"
            yield f"  {label} {command('batch', batch.name, '--give-up')}", None
    if len(troubled) > _MOST_PROBLEMS:
        yield f"… and {len(troubled) - _MOST_PROBLEMS:,} more with problems", "yellow"
