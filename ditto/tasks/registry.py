"""The module that carries out each kind of task."""

from ditto.core.workflow import FanOut, Group, Http, Plan, Prompt, Repeat, Run, Subworkflow, Value
from ditto.tasks import command, fan_out, group, prompt, repeat, request, subworkflow, value
from ditto.tasks.attempt import Behaviour
from ditto.tasks.planning import leading

BEHAVIOURS: dict[type, Behaviour] = {
    Prompt: prompt,
    Run: command,
    Http: request,
    Value: value,
    Group: group,
    FanOut: fan_out,
    Repeat: repeat,
    Subworkflow: subworkflow,
    Plan: leading,
}
