"""Agents, prompts, and the checks that work must pass."""

from collections.abc import Mapping
from dataclasses import field
from typing import TypeAlias

from ditto.data import Json
from ditto.frozen import frozen
from ditto.workflow.actions import CommandTemplate, Grant
from ditto.workflow.references import Reference, Template
from ditto.workflow.tools import BUILT_IN, Tool

ANY_NAME = "*"  # in `provider/*`, which stands for any model of that provider


@frozen
class Agent:
    id: str
    persona: Mapping[str, Template] = field(default_factory=dict)  # name, role, goal, background
    model: str | None = None
    fallback: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()
    max_iterations: int = 10
    command: tuple[Template, ...] = ()
    grant: Grant = field(default_factory=Grant)
    params: Mapping[str, Json] = field(default_factory=dict)
    concurrency: int | None = None
    queue: str | None = None
    file: str = ""  # the included file that declares it, or empty; agents of different files may share an id
    definition_hash: str = ""
    uses: frozenset[Reference] = frozenset()

    @property
    def runs_commands(self) -> bool:
        return bool(self.command) or BUILT_IN["shell"] in self.tools

    @property
    def has_editing_tools(self) -> bool:
        return any(BUILT_IN[name] in self.tools for name in ("write_file", "edit_file"))

    @property
    def needs_working_copy(self) -> bool:
        """Whether the agent has a way to change files. If so it works in a copy, even with an empty write scope."""
        return self.runs_commands or self.has_editing_tools


@frozen
class Prompt:
    """A request to a model: a task's own, a judge's or a leader's."""

    prompt: Template
    model: str  # provider/name; a template, if there are `choices`; or empty if none is chosen yet
    agent: Agent | None = None
    expected_output: Template = None
    attachments: list[Template] = field(default_factory=list)
    escalate: tuple[str, ...] = ()
    choices: Mapping[str, str] = field(default_factory=dict)  # each name that the template may give → its model
    continues: str | None = None  # the id of the task whose conversation comes first
    is_continued: bool = False

    @property
    def models(self) -> list[str]:
        """Those that may be asked, apart from its agent's fallbacks."""
        return [*(self.choices.values() or [self.model]), *self.escalate]


@frozen
class Condition:
    that: Template


@frozen
class CommandCheck:
    command: CommandTemplate
    timeout: float
    grant: Grant


Check: TypeAlias = Condition | CommandCheck | Prompt  # a Prompt is a question for a judge


@frozen
class Verification:
    checks: tuple[Check, ...] = ()
    repairs: int = 0
    resets: int = 0
    contract: Prompt | str | None = None

    @property
    def judges(self) -> list[Prompt]:
        return [each for each in (*self.checks, self.contract) if isinstance(each, Prompt)]
