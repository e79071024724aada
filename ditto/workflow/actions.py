"""Commands and requests as an author writes them: for a task, a tool, a check, a cleanup or a delivery."""

from collections.abc import Mapping
from dataclasses import field

from ditto.frozen import frozen
from ditto.workflow.references import Template


@frozen
class CommandTemplate:
    command: str | list[Template]  # a script, which is not a template, or argv
    env: Mapping[str, Template] = field(default_factory=dict)
    stdin: Template = None
    exit: tuple[int, ...] = (0,)
    shared: frozenset[str] = frozenset()  # the names in `env` that come from the workflow's top-level `env`


@frozen
class RequestTemplate:
    request: Mapping[str, Template]  # url, method, query, headers, json, body
    status: tuple[int, ...] = ()  # empty for any 2xx
    host_is_fixed: bool = False  # the author chose the host, and no data can change it


@frozen
class Grant:
    """The `sandbox` key: what code that a model wrote may reach."""

    network: bool = False
    env: Mapping[str, Template] = field(default_factory=dict)
    writable: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    hosts: tuple[str, ...] | None = None  # if `network` is a list

    def joined(self, other: "Grant") -> "Grant":
        hosts = None if self.hosts is None and other.hosts is None else (*(self.hosts or ()), *(other.hosts or ()))
        network = self.network or other.network
        return Grant(
            network,
            {**self.env, **other.env},
            (*self.writable, *other.writable),
            (*self.readable, *other.readable),
            None if network else hosts,
        )
