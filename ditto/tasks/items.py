"""From the templates of `for_each`, or of an operation's `each`, to items and their keys."""

import itertools
import math
from collections import Counter

from ditto import limits
from ditto.data import File, Json, as_text
from ditto.errors import Code, Failure
from ditto.tasks.attempt import Attempt
from ditto.words import shorten
from ditto.workflow.items import default_keys
from ditto.workflow.references import Template


def keyed_items(
    template: Template, key: Template, attempt: Attempt, name: str = "item"
) -> tuple[list[str], list[Json]]:
    over = attempt.masking_renderer().data(template)
    items = _items(over)
    keys = default_keys(items, isinstance(over, dict)) if key is None else _own_keys(key, items, attempt, name)
    return keys, items


def _items(over: Json) -> list[Json]:
    """A list gives its own items. A mapping of lists gives every combination of their values."""
    axes = over if isinstance(over, dict) and not isinstance(over, File) else {"": over}
    for name, values in axes.items():
        if not isinstance(values, list):
            what = f"`for_each.{name}`" if name else "`for_each`"
            raise Failure(Code.TEMPLATE_ERROR, f"{what} must be a list, not {shorten(as_text(values), 60)!r}")
    if math.prod(map(len, axes.values())) > limits.TASKS:
        raise Failure(Code.LIMIT_EXCEEDED, f"`for_each` gives more than the limit of {limits.TASKS:,} items")
    if isinstance(over, list) or not over:
        return list(over)
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _own_keys(template: Template, items: list[Json], attempt: Attempt, name: str) -> list[str]:
    namespaces = (attempt.namespace.for_item(name, item, index) for index, item in enumerate(items))
    keys = [attempt.masking_renderer(namespace).text(template) for namespace in namespaces]
    for key, times in Counter(keys).items():
        if times > 1:
            raise Failure(Code.TEMPLATE_ERROR, f"{times} items have the key {shorten(key)!r}; each needs its own")
    return keys
