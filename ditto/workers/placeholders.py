"""Placeholders for secrets. The runner sends them in place of secrets, and a worker fills in its own values."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import partial
from itertools import product
from typing import Any
from urllib.parse import quote, quote_plus

from ditto.data import encode_exact
from ditto.effects.actions import Checks, Command, Effect, FileEdit, FileRead, HttpRequest, McpCall
from ditto.frozen import replace
from ditto.masking.masker import Masker

_TEXT_ENCODINGS: tuple[Callable[[str], str], ...] = (str, lambda text: json.dumps(text)[1:-1])
_URL_ENCODINGS: tuple[Callable[[str], str], ...] = (
    lambda text: quote(encode_exact(text), safe=""),
    lambda text: quote_plus(encode_exact(text)),
    lambda text: quote(encode_exact(text), safe="/:@"),
)
_SUFFIX = '"/ x'  # each encoding changes these characters differently, which shows how to encode the secret


def placeholder() -> str:
    """Random, so that no data can forge one."""
    return os.urandom(16).hex() + _SUFFIX


def masked_placeholder(name: str, masker: Masker) -> str:
    """A placeholder that is masked as a secret is. It differs for each runner, so no journal key may depend on it."""
    made = placeholder()
    masker.add(name, token_of(made))
    return made


def token_of(placeholder: str) -> str:
    """The part of a placeholder that no encoding changes."""
    return placeholder.removesuffix(_SUFFIX)


def conceal(effect: Effect, placeholder_by_secret: Mapping[str, str]) -> Effect:
    """Replaces secrets in the fields that templates fill. Model calls and working copies are masked already."""
    swap = partial(_swap, forms=_encoded_forms(placeholder_by_secret))
    match effect:
        case Command():
            return replace(effect, argv=swap(effect.argv), env=swap(effect.env), stdin=swap(effect.stdin))
        case Checks():
            return replace(effect, steps=swap(effect.steps))
        case HttpRequest():
            return replace(effect, url=swap(effect.url), headers=swap(effect.headers), body=swap(effect.body))
        case FileRead() | FileEdit() | McpCall():
            return replace(effect, arguments=swap(effect.arguments))
    return effect


def fill(effect: Effect, secret_by_placeholder: Mapping[str, str]) -> Effect:
    if isinstance(effect, HttpRequest):
        for each, secret in secret_by_placeholder.items():
            if "?" in secret and effect.url.startswith(each):  # the secret is a URL that already has a query
                effect = replace(effect, url=effect.url.replace("?", "&", 1))
    filled: Effect = _swap(effect, _encoded_forms(secret_by_placeholder))
    return filled


def _encoded_forms(replacements: Mapping[str, str]) -> dict[str, str]:
    """Each replacement in every encoding and pair of encodings, such as JSON inside a URL's query."""
    pairs = list(product(_TEXT_ENCODINGS + _URL_ENCODINGS, _TEXT_ENCODINGS))
    return {
        outer(inner(old)): outer(inner(new))
        for outer, inner in reversed(pairs)  # where two encodings give the same text, the plainer one wins
        for old, new in replacements.items()
    }


def _swap(value: Any, forms: Mapping[str, str]) -> Any:
    """Replaces text in every string within the value, but not in the keys of mappings."""
    if isinstance(value, str):
        for old, new in forms.items():
            value = value.replace(old, new)
        return value
    if isinstance(value, dict):
        return {key: _swap(inner, forms) for key, inner in value.items()}
    if isinstance(value, list):
        return [_swap(inner, forms) for inner in value]
    if isinstance(value, tuple):
        return tuple(_swap(inner, forms) for inner in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **_swap(vars(value), forms))
    return value
