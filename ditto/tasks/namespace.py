"""The names that a task's templates can see."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any

from ditto.data import Json, digest, without_sizes
from ditto.frozen import frozen
from ditto.state.task import TaskState
from ditto.tasks.results import ResultView
from ditto.workflow.definitions import Reference, TaskList


@frozen
class Listed:
    """One list of tasks, and where its records are."""

    group: TaskList
    records: Mapping[str, TaskState]  # by address
    owner: TaskState
    hidden: frozenset[str] = frozenset()  # later in a cycle: they have no result yet, even on a resume

    def recorded(self, name: str) -> TaskState | None:
        return self.records.get(self.owner.address_of(name))

    def record(self, name: str) -> TaskState:
        address = self.owner.address_of(name)
        return TaskState(address, name) if name in self.hidden else self.records[address]


@frozen
class Namespace:
    values: Mapping[str, Any]  # inputs, env, secrets, run, item, index
    lists: tuple[Listed, ...] = ()  # innermost first
    folder: str = "."  # what its paths are relative to, within the run's workdir
    writable: tuple[str, ...] | None = None  # the write scope in force
    named_files: frozenset[str] = frozenset()  # the entries of write scopes, in or around it, that are not templates
    _input_digests: dict[Reference, str] = field(default_factory=dict)

    @property
    def names(self) -> dict[str, Any]:
        return {**self.values, "tasks": Lookup(lambda name: ResultView(self.find(name)))}

    def adding(self, **values: Json) -> "Namespace":
        return replace(self, values={**self.values, **values})

    def inside(self, listed: Listed) -> "Namespace":
        return replace(self, lists=(listed, *self.lists))

    def hiding(self, listed: Listed, names: frozenset[str]) -> "Namespace":
        return replace(self, lists=(replace(listed, hidden=names), *self.lists[1:])) if names else self

    def apart(self, inputs: Json, folder: str) -> "Namespace":
        """For another file, which sees nothing of this one."""
        return Namespace(
            {name: self.values[name] for name in ("env", "secrets", "run")} | {"inputs": inputs},
            (),
            folder,
            self.writable,
            self.named_files,
        )

    def find(self, name: str) -> TaskState:
        for listed in self.lists:
            if name in listed.group.by_id:
                return listed.record(name)
        raise KeyError(name)

    def signature(self, reference: Reference) -> Json:
        """Changes when the value does. Secrets have none, since a new key is no reason to repeat work."""
        match reference:
            case ("tasks" | "results", name):  # unless it mentions them, the wording of errors is nothing to it
                return self.find(name).signatures[0]
            case ("details", name):
                return self.find(name).signatures[1]
            case ("inputs", *keys):
                if reference not in self._input_digests:
                    inputs = self.values["inputs"]
                    self._input_digests[reference] = digest(inputs[keys[0]] if keys else inputs)
                return self._input_digests[reference]
            case ("item",):
                return without_sizes(self.values["item"])
            case (name,):
                return self.values[name]
        return None


class Lookup(Mapping[str, Any]):
    """Answers for one name at a time, and cannot be listed."""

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
