"""What `--check` prints."""

from collections.abc import Iterator, Mapping, Sequence

from ditto.errors import Code, TaskError
from ditto.views.outcome import failure_line
from ditto.views.text import one_line, without_advice
from ditto.words import listing

_MOST_FAILURES = 20


def without_artifacts(failures: Sequence[TaskError]) -> list[TaskError]:
    """A check keeps no artifact and no run to resume, so its messages mention neither."""
    return [{**each, "message": without_advice(each["message"])} for each in failures]


def failure_lines(failures: Sequence[TaskError], *, with_misses: bool) -> list[str]:
    shown = [each for each in failures if with_misses or each["code"] != Code.REPLAY_MISS]
    return [failure_line(each) for each in without_artifacts(shown[:_MOST_FAILURES])]


def difference_lines(differences: Mapping[str, str], stale: Sequence[str]) -> Iterator[str]:
    left_out = set(stale)
    return (diff for name, diff in differences.items() if name not in left_out)


def stale_lines(stale: Sequence[str], failures: Sequence[TaskError]) -> Iterator[str]:
    """A file is named by its task if its path is not known, because the task that writes it never started."""
    if not (missed := [each["task"] or "" for each in failures if each["code"] == Code.REPLAY_MISS]):
        return
    if stale:
        yield one_line(f"Out of date: {listing(stale, 20)}", 4000)
    else:
        yield one_line(f"The files that depend on {listing(missed, 5)} are out of date.", 2000)
    yield "A source or the workflow has changed since the replies were recorded. Run with --record to update them."
