from ditto.core.workflow import FanOut, Group, Http, Prompt, Run, Value
from ditto.tasks import command, fan_out, group, prompt, request, value
from ditto.tasks.attempt import Behaviour

BEHAVIOURS: dict[type, Behaviour] = {
    Prompt: prompt,
    Run: command,
    Http: request,
    Value: value,
    Group: group,
    FanOut: fan_out,
}
