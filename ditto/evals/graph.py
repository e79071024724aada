"""Lays out an eval's tasks: `setup`, then the answers and the scores of each variant and repeat, and `report`."""

import re
from collections.abc import Iterator, Mapping

from ditto.data import Json, digest
from ditto.evals.kinds import EvalKind, ReportKind, SetupKind, Subject
from ditto.evals.results import REPORT, SETUP, Setup, Trial
from ditto.evals.scores import Score
from ditto.evals.variants import Answers
from ditto.frozen import replace
from ditto.state.events import ROOT
from ditto.workflow.definitions import Join, OnFailure, Task
from ditto.workflow.references import TASK_REFERENCES

_BASELINE_ID = "against"


class Graph:
    def __init__(
        self, answers: Mapping[str, Answers], scores: Mapping[str, Score], against: str | None, repeat: int
    ) -> None:
        """`against` is the name of the variant that is at another commit."""
        self._answers, self._scores, self._against = answers, scores, against
        taken = {SETUP, REPORT, _BASELINE_ID}
        ids = {name: _BASELINE_ID if name == against else _new_id(name, taken) for name in answers}
        self._variants = {name: [self._trial(name, ids[name], n) for n in range(repeat)] for name in answers}
        self._trials = [(answers[name], trial) for name, trials in self._variants.items() for trial in trials]

    def root(
        self, cases: dict[str, Json], inputs: Mapping[str, Json], requirements: list[str], notes: list[str], folder: str
    ) -> Task:
        labels = {name: score.sides[0] for name, score in self._scores.items() if score.sides}
        seen = sorted({name for each in self._answers.values() for name in each.columns})
        setup = Setup(
            cases=cases, seen=seen, variants=self._variants, against=self._against, labels=labels, notes=notes
        )
        work = [
            Task(SETUP, SetupKind(setup), "Read the cases", definition_hash=digest(setup)),
            *self._work(cases, inputs),
        ]
        after = tuple(task.id for task in work)
        report = Task(
            REPORT,
            ReportKind(requirements),
            "Write the report",
            dependencies=after,
            join=Join("settled", after),
            definition_hash=digest(requirements),
            uses=frozenset((kind, name) for name in after for kind in ("details", "usage")),
        )
        tasks = (*work, report)
        return Task(
            ROOT,
            EvalKind(tasks, None, OnFailure.CONTINUE, folder=folder),
            definition_hash=digest([(task.id, task.definition_hash) for task in tasks]),
            uses=frozenset(each for task in work for each in task.uses if each[0] not in TASK_REFERENCES),
        )

    def stubs(self, written: Mapping[str, Json]) -> dict[str, Json]:
        return {f"{trial['task']}.{address}": stub for _, trial in self._trials for address, stub in written.items()}

    @property
    def taking_turns(self) -> frozenset[str]:
        return frozenset(trial["task"] for answers, trial in self._trials if answers.takes_turns)

    @property
    def twins(self) -> dict[str, str]:
        """Pairs each task of the baseline with that of the first variant, which it was until the latest changes."""
        if not self._against:
            return {}
        baseline, first, *_ = self._variants.values()
        return {
            old: new for pair in zip(baseline, first, strict=True) for old, new in zip(*map(_ids, pair), strict=True)
        }

    def _trial(self, name: str, own_id: str, index: int) -> Trial:
        task_id, fan_out = f"{own_id}+{index + 1}" if index else own_id, self._answers[name].fan_out
        scores = {score: f"{task_id}:{score}" for score in self._scores}
        return Trial(task=task_id, answers=f"{task_id}.{fan_out}" if fan_out else task_id, scores=scores)

    def _title(self, work: str, trial: Trial) -> str:
        return f"{work} ({trial['task']})" if len(self._trials) > 1 else work

    def _work(self, cases: dict[str, Json], inputs: Mapping[str, Json]) -> Iterator[Task]:
        # Work that takes a turn in the copy of the workdir goes first, and all else waits for it.
        last_turn: tuple[str, ...] = ()
        for answers, trial in sorted(self._trials, key=lambda each: not each[0].takes_turns):
            yield replace(
                answers.task,
                id=trial["task"],
                title=self._title("Answer the cases", trial),
                follows=last_turn,
                join=Join("settled"),
            )
            last_turn = (trial["task"],) if answers.takes_turns else last_turn
        # A judge waits for its twin, so that an answer which has not changed gets the same verdict.
        earlier_twin = {new: old for old, new in self.twins.items()}
        for answers, trial in self._trials:
            subject = Subject(cases, inputs, trial["answers"], answers.workflow, answers.fan_out, answers.former_ids)
            for name, task_id in trial["scores"].items():
                twin = earlier_twin.get(task_id)
                scoring = self._scores[name].fan_out(task_id, trial["task"], subject, twin)
                yield replace(
                    scoring,
                    title=self._title(f"Score {name}", trial),
                    follows=(*last_turn, twin) if twin else last_turn,
                )


def _ids(trial: Trial) -> list[str]:
    return [trial["task"], *trial["scores"].values()]


def _new_id(name: str, taken: set[str]) -> str:
    task_id = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    while task_id in taken:
        task_id += "_"
    taken.add(task_id)
    return task_id
