"""What the page's server gives a reviewer: forms, diffs, formatted answers and tables."""

import json

import pytest
from support.ui import Ui

from ditto.data import ABSENT
from ditto.errors import DittoError
from ditto.web.content import content
from ditto.web.forms import fields, filled

SCHEMA = {
    "type": "object",
    "required": ["kind", "urgent", "n", "tags", "sizes", "to", "rows", "note"],
    "properties": {
        "kind": {"enum": ["bug", 2]},
        "urgent": {"type": "boolean"},
        "n": {"type": "integer"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "sizes": {"type": "array", "items": {"enum": ["S", "M"]}},
        "to": {"type": "object", "required": ["a/b"], "properties": {"a/b": {"type": "string"}}},
        "rows": {"type": "array", "items": {"type": "object"}},
        "note": {"type": ["string", "null"]},
        "extra": {"type": "string"},
    },
}
VALUE = {"kind": 2, "urgent": False, "n": 2**60 + 1, "tags": ["x", "y"], "sizes": ["M"], "to": {"a/b": "one"}, "rows": [{}], "note": None}  # fmt: skip


def test_a_form_has_a_control_for_each_type_and_gives_back_what_it_shows():
    form = fields(SCHEMA, VALUE)
    controls = ["choice", "choice", "number", "lines", "choices", "text", "json", "text", "text"]
    assert [each["control"] for each in form] == controls
    typed = {each["name"]: each["value"] for each in form}
    assert filled(SCHEMA, ABSENT, typed) == filled(SCHEMA, VALUE, typed) == VALUE


@pytest.mark.parametrize("value", ["text", 7, True, [], ["a\nb", ""], [1, "a"], {}, {"a": None, "b": {"c": [1]}}, None])
def test_a_value_with_no_schema_survives_its_form(value):
    assert filled(None, value, {each["name"]: each["value"] for each in fields(None, value)}) == value


def test_a_field_that_was_not_touched_keeps_its_exact_value():
    assert filled(None, {"a": "x\r\ny", "b": 1.0, "c": 1}, {"/c": "2"}) == {"a": "x\r\ny", "b": 1.0, "c": 2}


@pytest.mark.parametrize(
    ("typed", "said"),
    [({"/n": "1,5"}, "n is not a whole number"), ({"/n": " "}, "n must be filled in"), ({"/rows": "["}, "rows is not valid JSON"), ({"/tag": ""}, "did you mean '/tags'")],
)  # fmt: skip
def test_a_bad_field_is_named(typed, said):
    with pytest.raises(DittoError, match=said):
        filled(SCHEMA, VALUE, typed)


@pytest.mark.parametrize(
    "text",
    ["[x](javascript:alert(1))", "[x](//host/)", "<a href='https://a.test'>x</a>", "![x](https://a.test/i.png)", "[x]: https://a.test", "*" * 3000 + "x" + "*" * 3000],
    ids=range(6),
)  # fmt: skip
def test_markdown_makes_no_element_that_fetches_or_runs(text):
    assert '"attributes"' not in json.dumps(content(text, is_markdown=True))


@pytest.mark.parametrize("text", ['[a](https://a.test "hidden")', "| a |\n|---|\n| b | hidden |", "```hidden\na\n```", "[hidden]: https://a.test"])  # fmt: skip
def test_markdown_hides_no_word(text):
    found = content(text, is_markdown=True)
    assert "hidden" in json.dumps(found.get("nodes", found["text"]))


def test_the_forms_that_mcp_servers_ask_for():
    assert (fields({"properties": {}}), filled({"properties": {}}, ABSENT, {})) == ([], {})
    titled, optional = {"oneOf": [{"const": "a", "title": "A"}]}, {"anyOf": [{"type": "string"}, {"type": "null"}]}
    schema = {"properties": {"pick": titled, "note": optional}}
    assert [each["control"] for each in fields(schema)] == ["choice", "text"]
    assert filled(schema, ABSENT, {"/note": "plain words"}) == {"note": "plain words"}


def test_a_judge_is_an_agent_with_its_own_spend_and_a_replaced_file_is_named(project, model):
    model.script("draft", {"verdict": "pass", "reason": "Fine."})
    project.write("out.txt", "old")
    agents = "agents: {coder: {role: Coder}, critic: {role: Critic}}"
    project.run(f"{agents}\ntasks: [{{id: a, agent: coder, prompt: go, verify: [{{agent: critic}}], write: out.txt}}]")
    ui = Ui(project)
    assert {each["name"]: each["usage"]["calls"] for each in ui.get("agents")} == {"coder": 1, "critic": 1}
    assert ui.get("results")["files"] == "Replaced out.txt. The old content is in .ditto/runs/r/replaced/."


def test_a_copy_has_the_characters_that_are_shown_as_escapes():
    assert content("a\u202eb\x1b]0;x") == {
        "text": "a\\u202eb\\x1b]0;x",
        "exact": "a\u202eb\x1b]0;x",
        "extension": "txt",
    }


def test_the_diff_masks_a_secret_that_the_old_file_holds(project):
    project.env["SHOP_TOKEN"] = "hunter2-hunter2"
    project.write("out.txt", "key hunter2-hunter2\n")
    project.run('tasks: [{id: a, value: "new\\n", write: out.txt, approval: true}]')
    (change,) = Ui(project).get("task", address="a")["approval"]["diffs"]
    assert change["diff"].splitlines()[-2:] == ["-key ***", "+new"]


def test_the_table_follows_decisions_on_the_tasks_inside_its_items(project):
    project.run("""
        tasks:
          - id: each
            for_each: [a, b, c]
            on_failure: continue
            tasks: [{id: draft, value: "about {{ item }}", approval: true}]
    """)
    ui = Ui(project)

    def cells(**query):
        return [
            (row["cells"]["status"], row["cells"].get("answer")) for row in ui.get("items", of="each", **query)["tasks"]
        ]

    assert cells(q="ABOUT c") == [("awaiting_approval", "about c")]
    subject = ui.get("task", address="each[b].draft")["subject"]
    assert ui.post("approve", task="each[b].draft", subject=subject, fields={"": "mine"}) is None
    assert cells(q="mine") == [("approved", "mine")]
    project.resume()
    assert cells(status="completed") == [("completed", "mine")]
    assert ui.http.get("api/runs/r/items", params={"of": "each[a]"}).status_code == 400
