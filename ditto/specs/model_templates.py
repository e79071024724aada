"""Works out, at load, every model that a `model` template may give. Data can then choose only among those."""

import re
from collections.abc import Iterable
from contextlib import suppress

from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.templates.rendering import compile_template, strings_in
from ditto.workflow.agents import ANY_NAME
from ditto.workflow.references import Reference
from ditto.workflow.settings import Settings

_MAY_USE = ("inputs", "item", "index", "round", "candidate")
_PROVIDER = re.compile(r"([^\s/{]+)/")


def load_choices(spec: Spec, settings: Settings, references: ReferenceChecker) -> tuple[dict[str, str], set[Reference]]:
    """Each name that the template may give, with its model; and the template's references."""
    template, where, document = spec.data["model"], spec.at("model"), references.document
    known = len(document.problems)
    uses = references.of(template, where)
    if len(document.problems) > known:
        return {}, uses
    try:
        if others := sorted({each[0] for each in compile_template(template).references}.difference(_MAY_USE)):
            raise LookupError(f"`model` may depend on inputs and `item`, but not on `{others[0]}`")
        choices = _choices(template, spec, settings)
    except LookupError as error:
        document.report(where, str(error))
        return {}, uses
    for model in choices.values():
        references.note(("model", model), where)
    return choices, uses


def _choices(template: str, spec: Spec, settings: Settings) -> dict[str, str]:
    from ditto.templates.outcomes import gives_only_quoted, quoted_in

    if provider := _PROVIDER.match(template):
        if provider[1] == "local":
            raise LookupError("data may not name a `local/` model, which is a file or a download; choose among aliases")
        any_model = settings.resolve(f"{provider[1]}/{ANY_NAME}")
        return {any_model: any_model}
    choices = _resolved(quoted_in(template), settings)
    if not gives_only_quoted(template):
        listed = _resolved((text for _, text in strings_in(spec.get("for_each"))), settings)
        uses_item = any(each[0] == "item" for each in compile_template(template).references)
        choices |= listed if listed and uses_item else _resolved(settings.aliases, settings)
    if not choices:
        raise LookupError(
            "this template names no model; give aliases under `models` in ditto.yaml, "
            'or begin it with a provider, as in "openai/{{ … }}"'
        )
    return choices


def _resolved(names: Iterable[str], settings: Settings) -> dict[str, str]:
    models = {}
    for name in names:
        with suppress(LookupError):
            models[name] = settings.resolve(name)
    return models
