"""Stand-ins for secrets, which the runner renders and a worker fills in."""

import json
import os
from collections.abc import Callable, Mapping
from itertools import product
from urllib.parse import quote, quote_plus

from ditto.data import Json, encode_exact
from ditto.masking.masker import Masker

_ENCODINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda text: json.dumps(text)[1:-1],
    lambda text: quote(encode_exact(text), safe=""),
    lambda text: quote_plus(encode_exact(text)),
    lambda text: quote(encode_exact(text), safe="/:@"),
)
_RENDERED = ("argv", "env", "stdin", "steps", "url", "headers", "body", "arguments")  # fields of effects
_TELLTALE = '"/ x'  # each encoding changes it in its own way, which tells how to encode the secret


def placeholder() -> str:
    return os.urandom(16).hex() + _TELLTALE


def masked_placeholder(name: str, masker: Masker) -> str:
    """Since it is random and never recorded, no data can forge it, and journal keys do not rest on it."""
    masker.add(name, token_of(made := placeholder()))
    return made


def token_of(placeholder: str) -> str:
    """The part that no encoding changes."""
    return placeholder.removesuffix(_TELLTALE)


def swapped(value: Json, replacements: Mapping[str, str]) -> Json:
    """Replaces text in every value, in the encoding that it has there, such as JSON inside a query."""
    forms = {
        outer(inner(old)): outer(inner(new))
        for outer, inner in reversed(list(product(_ENCODINGS, _ENCODINGS[:2])))  # so that the plainest wins
        for old, new in replacements.items()
    }

    def swap(each: Json) -> Json:
        if isinstance(each, str):
            for old, new in forms.items():
                each = each.replace(old, new)
        elif isinstance(each, dict):
            return {key: swap(inner) for key, inner in each.items()}
        return [swap(inner) for inner in each] if isinstance(each, list | tuple) else each

    return swap(value) if forms else value


def concealed(effect: Json, placeholders: Mapping[str, str]) -> Json:
    """`placeholders` are by secret. A request to a model and a draft have been masked already."""
    return effect | {key: swapped(effect[key], placeholders) for key in _RENDERED if key in effect}


def filled(effect: Json, values: Mapping[str, str]) -> Json:
    """`values` are by placeholder."""
    for stand_in, value in values.items():
        if "?" in value and effect.get("url", "").startswith(stand_in):  # the secret address has a query of its own
            effect = effect | {"url": effect["url"].replace("?", "&", 1)}
    return swapped(effect, values)
