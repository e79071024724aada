import json
import random
import re

import pytest

from ditto.templates.chunks import chunks


def sentence(rng):
    words = ("".join(rng.choices("etaoinshré", k=rng.randint(2, 9))) for _ in range(rng.randint(4, 25)))
    return " ".join(words).capitalize() + "."


def block(rng, style):
    prose = " ".join(sentence(rng) for _ in range(rng.randint(1, 6)))
    if style != "markdown":
        return {
            "paragraphs": f"{prose}\n\n",
            "one line": f"{prose} ",
            "log": f"{'2026-03-01 INFO ' * 3}{prose[:-1]}\n",
        }[style]
    code = "\n\n".join(f"# {sentence(rng)}" for _ in range(4))
    table = "".join(f"| {sentence(rng)} | x |\n" for _ in range(5))
    heading = f"{'#' * rng.randint(1, 4)} {sentence(rng)}\n\n"
    return rng.choice([heading, f"````sh\n{code}\n```\n{code}\n````\n\n", f"{table}\n", *[f"{prose}\n\n"] * 4])


@pytest.mark.parametrize("style", ["markdown", "paragraphs", "one line", "log"])
def test_one_edit_changes_few_pieces(style):
    rng = random.Random(style)
    blocks = [block(rng, style) for _ in range(300)]
    before = chunks("".join(blocks), 2000)
    assert len(before) <= len("".join(blocks)) / 3000
    changed = []
    for _ in range(100):
        edited, at = blocks.copy(), rng.randrange(len(blocks))
        edited[at : at + rng.randint(0, 1)] = [block(rng, style) for _ in range(rng.randint(0, 1))]
        after = chunks("".join(edited), 2000)
        assert "".join(after) == "".join(edited)
        assert max(len(piece.encode()) for piece in after) <= 8000
        changed.append(len(set(after) - set(before)))
    # Ranks are hashes, so there is a small chance of a fourth: about one edit in 3,000.
    assert sum(count > 3 for count in changed) <= 1
    assert max(changed) <= 4
    assert sum(changed) < 1.3 * len(changed)


def test_fences_and_tables_that_fit_are_not_cut():
    rng = random.Random(1)
    blocks = [block(rng, "markdown") for _ in range(300)]
    pieces = chunks("".join(blocks), 600)
    assert all(any(each in piece for piece in pieces) for each in blocks)


@pytest.mark.parametrize("seed", range(30))
def test_any_text_joins_back_from_pieces_that_fit(seed):
    rng = random.Random(seed)
    parts = ["\n", "\r\n", " ", "```", "~~~", "# ", "| ", "- ", ". ", "。", "語", "😀", "\udce9", "word", "x" * 90]
    text, tokens = "".join(rng.choices(parts, k=rng.randrange(400))), rng.choice([5, 20, 100])
    pieces = chunks(text, tokens)
    assert "".join(pieces) == text
    assert all(0 < len(piece.encode(errors="surrogatepass")) <= 4 * tokens for piece in pieces)


def test_a_list_is_grouped_and_one_more_element_changes_few_groups():
    rng = random.Random(1)
    notes = [{"text": sentence(rng)} for _ in range(500)]
    groups = chunks(notes, 500)
    assert [note for group in groups for note in group] == notes
    assert max(len(json.dumps(group, ensure_ascii=False).encode()) for group in groups) <= 2000
    assert sum(group not in groups for group in chunks([{"text": "new"}, *notes], 500)) <= 2
    assert chunks(["a", "x" * 100, "b"], 5) == [["a"], ["x" * 100], ["b"]]
    assert chunks([], 5) == chunks("", 5) == []


@pytest.mark.parametrize(
    ("call", "said"),
    [("'a' | chunks(0)", "a number of tokens"), ("file('w.yaml') | chunks(9)", "use the file's `text`")],
)
def test_chunks_says_what_it_takes(project, call, said):
    assert said in project.run(json.dumps({"tasks": [{"id": "a", "value": "{{ " + call + " }}"}]})).err


@pytest.mark.parametrize(
    "reply", ["{{ item | trim | upper }}", "\n{{ item | upper }}\n\n\n", "```md\n{{ item | upper }}\n```"]
)
def test_joined_keeps_the_white_space_between_pieces(project, reply):
    page = "\n# One\n\nFirst part. It runs on.\n\n\n    indented\n\n- a list item\n- and another\n"
    project.write("page.md", page.encode())
    tasks = [{"id": "up", "for_each": "{{ read('page.md') | chunks(5) }}", "value": reply}]
    assert project.run(json.dumps({"tasks": tasks, "output": "{{ tasks.up.joined }}"})).output == page.upper()


def test_joined_keeps_a_piece_that_was_skipped(project):
    done = project.run("""
        tasks: [{id: up, for_each: ["a ", "b ", c], when: index != 1, value: "{{ item | upper }}"}]
        output: "{{ tasks.up.joined }}"
    """)
    assert done.output == "A b C"


def test_a_named_item_is_seen_inside_another_fan_out(project):
    done = project.run("""
        tasks:
          - id: outer
            for_each: [a, b, c]
            as: letter
            key: "k{{ letter }}"
            when: letter != 'c'
            tasks:
              - id: middle
                for_each: [1, 2]
                tasks: [{id: inner, for_each: [x], as: last, value: "{{ letter }}{{ item }}{{ last }}"}]
    """)
    assert re.findall(r"\w\dx", json.dumps(done.output)) == ["a1x", "a2x", "b1x", "b2x"]
    assert [each["key"] for each in done.json["tasks"]["outer"]["results"]] == ["ka", "kb", "kc"]


def test_a_resume_sees_that_a_named_item_has_changed(project):
    workflow = (
        "tasks: [{id: a, for_each: [{id: 1, n: old}], as: row, tasks: [{id: b, for_each: [1], value: '{{ row.n }}'}]}]"
    )
    assert project.run(workflow).output == [["old"]]
    project.edit("old", "new")
    assert project.resume().output == [["new"]]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("for_each: [1], as: row, value: '{{ item }}'", "another name; use row"),
        ("for_each: [1], as: inputs, value: 1", "already means something"),
        ("for_each: [1], as: my-row, value: 1", "letters, digits and _"),
        ("as: row, value: 1", "for_each"),
    ],
)
def test_mistakes_with_as_are_found_before_the_run(project, keys, said):
    done = project.run(f"tasks: [{{id: a, {keys}}}]")
    assert done.code == 2
    assert said in done.err
