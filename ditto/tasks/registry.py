"""The module that carries out each kind of task."""

from collections.abc import Callable, Iterator

from ditto.core.workflow import BestOf, FanOut, Group, Http, Plan, Prompt, Repeat, Run, Subworkflow, Value
from ditto.tasks import command, fan_out, group, prompt, repeat, request, subworkflow, value
from ditto.tasks.attempt import Behaviour, InnerTask
from ditto.tasks.planning import leading
from ditto.tasks.verified import best_of

BEHAVIOURS: dict[type, Behaviour] = {
    Prompt: prompt,
    Run: command,
    Http: request,
    Value: value,
    Group: group,
    FanOut: fan_out,
    Repeat: repeat,
    Subworkflow: subworkflow,
    BestOf: best_of,
    Plan: leading,
}

# For the kinds that can hold a task with a cleanup.
STARTED_INSIDE: dict[type, Callable[..., Iterator[InnerTask]]] = {
    Group: group.started_inside,
    FanOut: fan_out.started_inside,
    Repeat: repeat.started_inside,
    Subworkflow: subworkflow.started_inside,
    Plan: leading.started_inside,
}
