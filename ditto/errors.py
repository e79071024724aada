"""What can go wrong: before a run (DittoError) and inside a task (Failure)."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TypedDict

from ditto.data import Json


class DittoError(Exception):
    """A request that ditto cannot carry out. The message is meant for the user."""


class AlreadyRunning(DittoError):
    """Another process owns the run."""


class JournalError(DittoError):
    """The state folder cannot be read or written."""

    during_run = False  # whether the runner had already committed events, so there is something to resume


@dataclass(frozen=True, order=True)
class Problem:
    """A mistake at a place in a file."""

    file: str
    line: int
    column: int
    message: str
    source_line: str = ""

    def __str__(self) -> str:
        heading = f"{self.file}:{self.line}:{self.column}: {self.message}"
        if not self.source_line.strip():
            return heading
        start = max(0, self.column - 80)
        excerpt = self.source_line[start : start + 120].replace("\t", " ")
        return f"{heading}\n{self.line:>5} | {excerpt}\n      | {' ' * (self.column - 1 - start)}^"


class InvalidFile(DittoError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))

    def __reduce__(self) -> tuple[type, tuple[list[Problem]]]:
        return type(self), (self.problems,)


class MissingInputs(InvalidFile):
    pass


class Code(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name

    SOURCE_NOT_FOUND = auto()
    EMPTY_SOURCE = auto()
    INVALID_SOURCE = auto()
    OUTSIDE_WORKDIR = auto()
    TEMPLATE_ERROR = auto()
    MODEL_FAILED = auto()
    INVALID_MODEL_OUTPUT = auto()
    INVALID_OUTPUT = auto()
    TASK_EXECUTION_FAILED = auto()
    TOO_FEW_SUCCESSES = auto()
    MAX_ITERATIONS = auto()
    TOOL_FAILED = auto()
    BUDGET_EXCEEDED = auto()
    ALREADY_SENT = auto()
    TIMEOUT = auto()
    LIMIT_EXCEEDED = auto()
    ARTIFACT_CONFLICT = auto()
    WRITE_FAILED = auto()
    WRITE_CONFLICT = auto()
    WRITE_SCOPE_VIOLATION = auto()
    VERIFICATION_FAILED = auto()
    HOST_NOT_ALLOWED = auto()
    MAX_ROUNDS = auto()
    INVALID_INPUT = auto()
    INVALID_PLAN = auto()
    CLEANUP_FAILED = auto()
    REPLAY_MISS = auto()
    NOT_SAFE = auto()
    REJECTED = auto()
    DELIVERY_FAILED = auto()
    NO_WORKER = auto()
    NOT_SHARED = auto()
    MASKED_SECRET = auto()


class ErrorInfo(TypedDict):
    code: str
    message: str


class TaskError(ErrorInfo):
    task: str | None  # an address, or None for the run itself


class Details(TypedDict, total=False):
    """What a command or a request gave, besides the task's output."""

    stdout: str
    stderr: str
    exit_code: int
    http_status: int
    headers: dict[str, str]


class Failure(Exception):
    """Ends an attempt at a task."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        details: Details | None = None,
        final: bool = False,
        inherited: bool = False,
        output: Json = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details: Details = details or {}
        self.final = final  # another attempt would be pointless
        self.inherited = inherited  # the failure is that of a task inside this one
        self.output = output  # a list of tasks may have an output even though it failed

    @property
    def error(self) -> ErrorInfo:
        return {"code": str(self.code), "message": self.message}


class Refusal(Failure):
    """A provider has refused this request for what it holds, so a replay must fail alike."""


class CutOff(Exception):
    """The task cannot finish in this pass, because of a failure elsewhere, a pause or a withdrawn result."""


def first_of(error: BaseException) -> BaseException:
    """The first exception inside any groups that nurseries have wrapped it in."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
