"""The module that carries out each kind of task."""

from collections.abc import Callable, Iterator

from ditto.kinds import best_of, fan_out, prompt, repeat, value
from ditto.kinds import http as request
from ditto.kinds import nested_list as group
from ditto.kinds import run as command
from ditto.kinds import workflow as subworkflow
from ditto.kinds.plan import kind as leading
from ditto.tasks.attempt import Behaviour, InnerTask
from ditto.workflow.definitions import BestOf, FanOut, Http, Plan, Prompt, Repeat, Run, Subworkflow, TaskList, Value

BEHAVIOURS: dict[type, Behaviour] = {
    Prompt: prompt,
    Run: command,
    Http: request,
    Value: value,
    TaskList: group,
    FanOut: fan_out,
    Repeat: repeat,
    Subworkflow: subworkflow,
    BestOf: best_of,
    Plan: leading,
}

# For the kinds that can hold a task with a cleanup.
STARTED_INSIDE: dict[type, Callable[..., Iterator[InnerTask]]] = {
    TaskList: group.started_inside,
    FanOut: fan_out.started_inside,
    Repeat: repeat.started_inside,
    Subworkflow: subworkflow.started_inside,
    Plan: leading.started_inside,
}
