"""Says why a test's or an eval's condition does not hold."""

from ditto.data import to_json
from ditto.errors import Failure
from ditto.templates.rendering import Renderer, compile_template
from ditto.words import shorten


def as_written(condition: str) -> str:
    return condition.removeprefix("{{").removesuffix("}}").strip()


def unmet(condition: str, renderer: Renderer) -> str | None:
    """None if the condition holds."""
    expected = f"expected {as_written(condition)}"
    try:
        if renderer.holds(condition):
            return None
    except Failure as failure:
        return f"{expected}, but {failure.message}"
    facts = [
        f"{'.'.join(path)} is {value}"
        for path in sorted(compile_template(condition).references)
        if (value := _value_at(path, renderer))
    ]
    return f"{expected}, but {' and '.join(facts)}" if facts else expected


def _value_at(path: tuple[str, ...], renderer: Renderer) -> str | None:
    expression = path[0] + "".join(f"[{key!r}]" for key in path[1:])
    try:
        return shorten(to_json(renderer.data("{{ " + expression + " }}")), 300)
    except Failure:
        return None
