"""Links each prompt that has `continue` to the task whose conversation it carries on."""

from collections.abc import Iterator, Mapping

from ditto.data import Json
from ditto.frozen import replace
from ditto.specs.spec import Spec


def with_continued_marked(specs: Mapping[str, Spec]) -> dict[str, Spec]:
    """A list's tasks. Only those that another task continues need to keep their conversations."""
    continued = {name for spec in specs.values() for name in _continued_by(spec.data)}
    return {name: replace(spec, is_continued=True) if name in continued else spec for name, spec in specs.items()}


def with_earlier_agent(spec: Spec, visible: Mapping[str, Spec]) -> Spec:
    """Gives a task the agent and model of the task that it continues, unless it names its own."""
    data, seen = dict(spec.data), {spec.data["id"]}
    earlier, chosen = spec, spec.data.keys() - spec.defaulted
    while "agent" not in chosen and (name := earlier.get("continue")) in visible and name not in seen:
        seen.add(name)
        earlier = visible[name]
        for key in {"agent", "model"} & earlier.data.keys() - earlier.defaulted - chosen:
            data[key] = earlier.data[key]
            chosen.add(key)
    return replace(spec, data=data, defaulted=spec.defaulted - chosen)


def _continued_by(task: Mapping[str, Json]) -> Iterator[str]:
    """The ids outside the task that it, or a task inside it, continues."""
    if name := task.get("continue"):
        yield name
    listed = [each for each in task.get("tasks") or () if each]
    operations = (task.get("plan") or {}).get("operations") or {}
    own_ids = {each.get("id") for each in listed}
    for inner in (*listed, *filter(None, operations.values())):
        yield from (each for each in _continued_by(inner) if each not in own_ids)
