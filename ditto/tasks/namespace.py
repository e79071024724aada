"""The names that a task's templates can see."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any

from ditto.data import Json, digest, without_sizes
from ditto.effects.origins import Origin
from ditto.frozen import frozen, replace
from ditto.state.task import TaskState
from ditto.state.usage import usage
from ditto.tasks.memo import Memo
from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.references import Reference


@frozen
class OpenList:
    """A list of tasks in a run, with the state of each."""

    tasks: TaskList
    states: Mapping[str, TaskState]  # by address
    owner: TaskState
    hidden: frozenset[str] = frozenset()  # tasks later in a cycle, which must show no result, even on a resume

    def get(self, name: str) -> TaskState | None:
        return self.states.get(self.owner.address_of(name))

    def state_of(self, name: str) -> TaskState:
        address = self.owner.address_of(name)
        return TaskState(address, name) if name in self.hidden else self.states[address]


@frozen
class Namespace:
    values: Mapping[str, Any]  # inputs, env, secrets, run, item, index
    lists: tuple[OpenList, ...] = ()  # innermost first
    folder: str = "."  # what the task's paths are relative to, within the run's workdir
    writable: tuple[str, ...] | None = None  # the write scope in force
    named_files: frozenset[str] = frozenset()  # the literal entries of this and enclosing write scopes
    gap_in_inputs: str | None = None  # in an included file: a failed task or item that its inputs lack
    artifacts: str = ""  # in an eval, the folder among the artifacts that is this case's own
    origin: Origin | None = None  # where the task's workflow file is
    memo: Memo = field(default_factory=Memo)
    _input_hashes: dict[Reference, str] = field(default_factory=dict)

    @property
    def siblings(self) -> Sequence[Task]:
        """The tasks of the innermost list."""
        return self.lists[0].tasks.tasks if self.lists else ()

    def adding(self, **values: Json) -> "Namespace":
        return replace(self, values={**self.values, **values})

    def for_item(self, name: str, item: Json, index: int) -> "Namespace":
        return replace(self, values={**self.values, name: item, "index": index})

    def inside(self, listed: OpenList) -> "Namespace":
        return replace(self, lists=(listed, *self.lists))

    def hiding(self, listed: OpenList, names: frozenset[str]) -> "Namespace":
        return replace(self, lists=(replace(listed, hidden=names), *self.lists[1:])) if names else self

    def for_file(self, inputs: Json, folder: str) -> "Namespace":
        """The namespace of an included workflow file, which sees none of this file's inputs or tasks."""
        return Namespace(
            {name: self.values[name] for name in ("env", "secrets", "run")} | {"inputs": inputs},
            (),
            folder,
            self.writable,
            self.named_files,
            artifacts=self.artifacts,
            memo=self.memo,
        )

    def find(self, name: str) -> TaskState:
        for listed in self.lists:
            if name in listed.tasks.by_id:
                return listed.state_of(name)
        raise KeyError(name)

    def hash_of(self, reference: Reference) -> Json:
        """A value's part in an input hash. None for a secret, since a new key is no reason to repeat work."""
        match reference:
            case ("tasks" | "results", name):  # the wording of an error counts only where it is mentioned
                return self.find(name).result_hashes.output
            case ("details", name):
                return self.find(name).result_hashes.everything
            case ("usage", name):
                return usage(self.find(name).usage)
            case ("inputs", *keys):
                if reference not in self._input_hashes:
                    inputs = self.values["inputs"]
                    self._input_hashes[reference] = digest(inputs[keys[0]] if keys else inputs)
                return self._input_hashes[reference]
            case ("previous" | "upstream" as name,):
                return self.values[name]
            case (name,):  # an item, under any name, or a plain value such as `index`
                return without_sizes(self.values[name])
        return None


class Lookup(Mapping[str, Any]):
    """A mapping that looks names up on demand, and appears empty when iterated."""

    def __init__(self, find: Callable[[str], Any], missing: str = "there is no '{}'") -> None:
        self._find = find
        self._missing = missing

    def __getitem__(self, name: str) -> Any:
        return self._find(name)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def explain_missing(self, name: str) -> str:
        return self._missing.format(name)
