"""A question for a person, in words."""

from ditto.data import Json, as_text, to_json
from ditto.state.question_events import TEXT, QuestionAsked
from ditto.views.text import one_line, readable

_TYPE_WORDS = {"string": "text", "boolean": "yes or no"}


def in_full(question: QuestionAsked) -> str:
    lines = [text_of(question)]
    if fields := fields_of(question.schema):
        lines += ["Fields:", *(f"  {one_line(name)}: {wanted(schema)}" for name, schema in fields.items())]
    elif question.schema != TEXT:
        lines.append(f"Answer with: {wanted(question.schema)}")
    return "\n".join(lines)


def text_of(question: QuestionAsked) -> str:
    """Says who asks, so that a model's or a server's question is not taken for the workflow's own."""
    lines = [f"[{one_line(question.asker)} asks:]"] if question.asker else []
    lines.append(readable(question.text.rstrip()))
    if question.problem:
        lines.append(f"[Not accepted: {readable(question.problem)}]")
    return "\n".join(lines)


def fields_of(schema: Json) -> dict[str, Json]:
    return dict(schema.get("properties", {})) if isinstance(schema, dict) else {}


def wanted(schema: Json) -> str:
    """What a value must be, in a few words if the schema is simple."""
    if not isinstance(schema, dict):
        return "anything"
    rules = {key: value for key, value in schema.items() if key not in ("description", "title", "default")}
    if "enum" in rules:
        text = " | ".join(one_line(as_text(each)) for each in rules["enum"])
    elif rules.keys() == {"type"}:
        names = rules["type"] if isinstance(rules["type"], list) else [rules["type"]]
        text = " or ".join(_TYPE_WORDS.get(str(name), str(name)) for name in names)
    else:
        text = one_line(to_json(rules), 1000)
    about = schema.get("description") or schema.get("title")
    return f"{text} ({one_line(about)})" if about else text
