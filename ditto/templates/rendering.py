"""Templates inside data. Jinja is imported only when some string needs it."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from ditto.data import File, Json, as_text
from ditto.frozen import frozen
from ditto.words import is_false_text
from ditto.workflow.references import Template, Verbatim

if TYPE_CHECKING:
    from ditto.templates.compiled import Compiled


def is_template(value: Json) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


@lru_cache(maxsize=20_000)
def compile_template(source: str, as_url: bool = False, as_condition: bool = False) -> "Compiled":
    from ditto.templates.compiled import Compiled

    return Compiled(source, as_url, as_condition)


def strings_in(value: Template, where: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(value, str):
        yield where, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_in(inner, (*where, key))


def has_templates(value: Template) -> bool:
    return any(is_template(text) for _, text in strings_in(value))


@frozen
class Renderer:
    """Renders templates with these names. A name's value is never itself rendered, so data cannot run code."""

    names: Mapping[str, Json]
    read_file: Callable[[File, str], Json]

    def data(self, template: Template) -> Json:
        if is_template(template):
            return compile_template(template).render(self.names, self.read_file, typed=True)
        if isinstance(template, dict) and not isinstance(template, Verbatim):
            return {key: self.data(inner) for key, inner in template.items()}
        return [self.data(inner) for inner in template] if isinstance(template, list) else template

    def text(self, template: Template) -> str:
        if is_template(template):
            return str(compile_template(template).render(self.names, self.read_file, typed=False))
        return as_text(self.data(template))

    def holds(self, condition: Template) -> bool:
        if is_template(condition):
            value = compile_template(condition, as_condition=True).render(self.names, self.read_file, typed=True)
        else:
            value = self.data(condition)
        return not is_false_text(value) if isinstance(value, str) else bool(value)

    def url(self, template: str) -> str:
        """Data in the path or query is encoded, so that it cannot add a parameter or climb to another path."""
        return (
            compile_template(template, as_url=True).render(self.names, self.read_file, typed=False)
            if is_template(template)
            else template
        )

    def texts(self, templates: Mapping[str, Template]) -> dict[str, str]:
        return {name: self.text(template) for name, template in templates.items()}
