"""Items share what they look up, and each still sees files and results as they are."""

import time

import pytest


def in_turn(*steps):
    """Four items, one after another. The third changes something, once the first two have shared a look-up."""
    return {"tasks": [{"id": "each", "for_each": [0, 1, 2, 3], "concurrency": 1, "tasks": list(steps)}]}


def seen_around(project, change, template):
    time.sleep(0.06)  # a file that has only just changed is never shared
    edit = {"id": "edit", "when": "{{ item == 2 }}", "run": f"{change}; sleep 0.06"}
    return project.run(in_turn(edit, {"id": "look", "value": template})).output


@pytest.mark.parametrize("template", ["{{ load('a.json').n }}", "{{ read('a.json')[6] | int }}"])
def test_a_change_that_keeps_a_files_size_and_date_is_seen(project, template):
    project.write("a.json", {"n": 1})
    change = """touch -r a.json was; printf '{"n": 2}' > a.json; touch -r was a.json"""
    assert seen_around(project, change, template) == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("pattern", "change", "after"),
    [
        ("d/x/*.md", "touch d/x/new.md", 2),
        ("d/*/*.md", "touch d/empty/new.md", 2),
        ("d/*/*.md", "mkdir d/y; touch d/y/new.md", 2),
        ("d/**/*.md", "touch d/empty/deep/new.md", 2),
        ("d/**", "touch d/empty/deep/new.md", 2),
        ("**/*.md", "touch d/empty/deep/new.md", 2),
        ("d/{x,empty}/*.md", "touch d/empty/new.md", 2),
        ("d/{x/*,empty/deep/*}.md", "touch d/empty/deep/new.md", 2),
        ("d/x/*.md", "rm d/x/a.md", 0),
    ],
)
def test_a_new_or_missing_file_is_seen_wherever_the_pattern_reaches(project, pattern, change, after):
    project.write("d/x/a.md", "a")
    (project / "d/empty/deep").mkdir(parents=True)
    assert seen_around(project, change, f"{{{{ files('{pattern}', []) | length }}}}") == [1, 1, after, after]


def test_a_listed_file_has_the_size_that_it_has_now(project):
    project.write("d/a.md", "a")
    seen = seen_around(project, "printf bc >> d/a.md", "{{ [files('d/*')[0]] + files('d/*') | list }}")
    assert [[file["size"] for file in files] for files in seen] == [[1, 1], [1, 1], [3, 3], [3, 3]]


def test_one_file_that_is_loaded_in_two_ways_gives_each(project):
    project.write("a.csv", "x,y\n1,2\n3,4\n")
    value = "{{ [load('a.csv') | length, load('a.csv', skip=[0, 1]) | length, read('a.csv') | length] }}"
    assert project.run(in_turn({"id": "look", "value": value})).output == [[2, 1, 12]] * 4


def test_every_item_that_shared_a_file_has_it_as_a_source(project):
    project.write("a.txt", "old")
    time.sleep(0.06)
    assert project.run(in_turn({"id": "look", "value": "{{ read('a.txt') }}"})).output == ["old"] * 4
    reads = [event["reads"] for event in project.events("task_rendered") if event["task"].endswith("look")]
    assert [list(each) for each in reads] == [["a.txt"]] * 4


def test_items_see_the_results_of_a_fan_out_that_has_run_again(project):
    workflow = """
        tasks:
          - id: both
            retries: 1
            tasks:
              - {id: first, for_each: [0, 1, 2], run: "test -e tried && echo new || echo old"}
              - {id: look, for_each: [0, 1, 2], value: "{{ tasks.first.table[item].output }}"}
              - {id: once, run: "test -e tried || { touch tried; exit 1; }"}
            output: "{{ tasks.look.output }}"
    """
    assert project.run(workflow).output == ["new"] * 3
