"""Describes an eval's work as cases and scores, in place of the tasks that it is compiled to."""

from collections.abc import Iterator

from ditto.evals.results import SETUP, Setup, item_of
from ditto.state.run import RunState
from ditto.words import count


class CaseNames:
    def __init__(self, setup: Setup) -> None:
        self._cases = setup["cases"]
        self._fan_outs = {address: (score, trial) for address, score, trial in _fan_outs(setup)}

    def of(self, address: str) -> str:
        """Such as "case 4", or "case 4 (score right, variant small)". Any other task keeps its address."""
        fan_out, key, inner = self._split(address)
        if fan_out not in self._fan_outs:
            return address
        score, trial = self._fan_outs[fan_out]
        notes = ", ".join(filter(None, (score and f"score {score}", inner and f"task {inner}", trial)))
        subject = "the cases" if key is None else f"case {key}"
        return f"{subject} ({notes})" if notes else subject

    def is_answer(self, address: str) -> bool:
        """Whether the task is the whole of the work on one case or on all of them, apart from the scores."""
        fan_out, _, inner = self._split(address)
        return fan_out in self._fan_outs and not self._fan_outs[fan_out][0] and not inner

    def _split(self, address: str) -> tuple[str, str | None, str]:
        fan_out, _, rest = address.partition("[")
        for end in reversed(range(len(rest))):  # a key may itself contain a bracket
            if rest[end] == "]" and rest[:end] in self._cases:
                return fan_out, rest[:end], rest[end + 1 :].removeprefix(".")
        return address, None, ""


def setup_in(state: RunState) -> Setup | None:
    """None unless the run is an eval's, and has read its cases."""
    task = state.tasks.get(SETUP) if state.setup.request.evaluation else None
    setup: Setup | None = task.output if task else None
    return setup


def tally(state: RunState) -> str:
    """A case counts as answered once it has an answer in every variant and repeat."""
    if not (setup := setup_in(state)):
        return ""
    fan_outs = [trial["answers"] for trials in setup["variants"].values() for trial in trials]
    answers = ([item_of(state, address, key) for address in fan_outs] for key in setup["cases"])
    answered, total = sum(all(each and each.status.is_clean for each in case) for case in answers), len(setup["cases"])
    return f"{'' if answered == total else f'{answered:,} of '}{count(total, 'case')} answered"


def _fan_outs(setup: Setup) -> Iterator[tuple[str, str, str]]:
    """The address of each fan-out over the cases, its score if any, and what tells its trial from the others."""
    for variant, trials in setup["variants"].items():
        for number, trial in enumerate(trials, start=1):
            words = [f"variant {variant}"] if len(setup["variants"]) > 1 else []
            words += [f"repeat {number}"] if len(trials) > 1 else []
            yield trial["answers"], "", ", ".join(words)
            yield from ((address, score, ", ".join(words)) for score, address in trial["scores"].items())
