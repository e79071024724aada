"""`tasks.ID.table`: a row for every item of a fan-out, with its own columns, its answer and its error."""

from collections.abc import Sequence
from typing import cast

from ditto.data import File, Json, unpack
from ditto.errors import Code, Failure
from ditto.state.shapes import RenderedItems
from ditto.state.task import TaskState

_ANSWER = "the task's answer"


def table_of(fan_out: TaskState) -> list[dict[str, Json]]:
    """Every row has every column, so that a template need not ask."""
    rendered = cast(RenderedItems, fan_out.inner.rendered_at_opening or {})
    own = [_own_columns(unpack(item.item), bool(rendered.get("product")), fan_out) for item in fan_out.items]
    answers = [_answer(item) for item in fan_out.items]
    own = _without_earlier_answers(own, _names(answers), rendered)
    blank = dict.fromkeys(_columns(fan_out, own, _names(answers)))
    return [
        blank | row | answer | {"error": _error(item)}
        for item, row, answer in zip(fan_out.items, own, answers, strict=True)
    ]


def check_columns(fan_out: TaskState, rendered: RenderedItems, schema: Json) -> None:
    """Fails as `table_of` would, but before any item is paid for."""
    fields = schema.get("required", []) if isinstance(schema, dict) else []
    own = [_own_columns(unpack(item), rendered["product"], fan_out) for item in rendered["items"]]
    answered = fields if isinstance(fields, list) else []
    _columns(fan_out, _without_earlier_answers(own, answered, rendered), answered)


def _without_earlier_answers(
    rows: list[dict[str, Json]], answered: list[str], rendered: RenderedItems
) -> list[dict[str, Json]]:
    """A table that goes back into its source finds its own columns there. `merge` keeps what people put in them."""
    if not (keys := rendered.get("merged_back_by")):
        return rows
    unwanted = set(map(str.casefold, answered)) | ({"error"} - set(map(str.casefold, rendered.get("columns", ()))))
    unwanted -= set(map(str.casefold, keys))
    return [{name: cell for name, cell in row.items() if name.casefold() not in unwanted} for row in rows]


def _columns(fan_out: TaskState, own: Sequence[dict[str, Json]], answered: list[str]) -> list[str]:
    return _distinct(fan_out, {"your data": _names(own), _ANSWER: answered, "ditto, for a row that fails": ["error"]})


def _own_columns(item: Json, is_product: bool, fan_out: TaskState) -> dict[str, Json]:
    if isinstance(item, File):
        return {"path": item["path"]}
    if not isinstance(item, dict):
        return {"item": item}
    if not is_product:
        return item
    parts = {
        f"`{name}`": part if type(part) is dict else {name: part["path"] if isinstance(part, File) else part}
        for name, part in item.items()
    }
    _distinct(fan_out, {name: list(part) for name, part in parts.items()})
    return {column: value for part in parts.values() for column, value in part.items()}


def _answer(item: TaskState) -> dict[str, Json]:
    if not item.status.succeeded:
        return {}
    return item.output if isinstance(item.output, dict) else {"output": item.output}


def _error(item: TaskState) -> str | None:
    """Why the row has no answer, or only part of one."""
    if failure := item.error or next(iter(item.failures()), None):
        return f"{failure['code']}: {failure['message'].removeprefix('rejected: ')}"
    return None if item.status.succeeded else item.status.value


def _names(rows: Sequence[dict[str, Json]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _distinct(fan_out: TaskState, names: dict[str, list[str]]) -> list[str]:
    """All the names, which are given by where they come from. Spreadsheets and `merge` ignore letter case."""
    sources: dict[str, str] = {}
    for source, columns in names.items():
        for column in columns:
            if (first := sources.setdefault(column.casefold(), source)) != source:
                clash = f"the table of '{fan_out.name}' would have two columns named `{column}`"
                cause = f"one comes from {first}, and one from {source}"
                raise Failure(Code.TEMPLATE_ERROR, f"{clash}: {cause}. {_advice(column, source)}")
    return [column for columns in names.values() for column in columns]


def _advice(column: str, source: str) -> str:
    if source == _ANSWER:
        return f"Give the answer's field another name, such as `new_{column}`."
    return "Rename the column or field."
