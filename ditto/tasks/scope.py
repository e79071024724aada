"""The names that a task's templates can see."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any

from ditto.core.data import Json, digest, without_sizes
from ditto.core.frozen import frozen
from ditto.core.records import Record
from ditto.core.results import ResultView
from ditto.core.workflow import Group, Reference


@frozen
class Listed:
    """One list of tasks, and where its records are."""

    group: Group
    records: Mapping[str, Record]  # by address
    owner: Record
    hidden: frozenset[str] = frozenset()  # later in a cycle: they have no result yet, even on a resume

    def recorded(self, name: str) -> Record | None:
        return self.records.get(self.owner.address_of(name))

    def record(self, name: str) -> Record:
        address = self.owner.address_of(name)
        return Record(address, name) if name in self.hidden else self.records[address]


@frozen
class Scope:
    values: Mapping[str, Any]  # inputs, env, secrets, run, item, index
    lists: tuple[Listed, ...] = ()  # innermost first
    folder: str = "."  # what its paths are relative to, within the run's workdir
    writable: tuple[str, ...] | None = None  # the write scope in force
    named_files: frozenset[str] = frozenset()  # the entries of write scopes, in or around it, that are not templates
    _input_digests: dict[Reference, str] = field(default_factory=dict)

    @property
    def names(self) -> dict[str, Any]:
        return {**self.values, "tasks": Lookup(lambda name: ResultView(self.find(name)))}

    def adding(self, **values: Json) -> "Scope":
        return replace(self, values={**self.values, **values})

    def inside(self, listed: Listed) -> "Scope":
        return replace(self, lists=(listed, *self.lists))

    def hiding(self, listed: Listed, names: frozenset[str]) -> "Scope":
        return replace(self, lists=(replace(listed, hidden=names), *self.lists[1:])) if names else self

    def apart(self, inputs: Json, folder: str) -> "Scope":
        """For another file, which sees nothing of this one."""
        return Scope(
            {name: self.values[name] for name in ("env", "secrets", "run")} | {"inputs": inputs},
            (),
            folder,
            self.writable,
            self.named_files,
        )

    def find(self, name: str) -> Record:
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
