"""What a completed task read, and edits to the workflow, are noticed at a resume."""

import pytest
from support.project import eventually
from support.servers import calling

GATE = "{id: gate, run: test -e open || exit 75}"


def blocked(project, *tasks, **options):
    done = project.run(
        f"agents: {{a: {{tools: [read_file, list_files, search_files]}}}}\ntasks: [{', '.join((*tasks, GATE))}]",
        **options,
    )
    assert done.code == 4, done.err
    project.write("open", "")


@pytest.mark.parametrize(
    ("template", "change", "named", "old", "new"),
    [
        ("env.TARGET", {".env": "TARGET=prod"}, "env.TARGET", "staging", "prod"),
        ("env.OTHER | default('none')", {".env": "TARGET=staging\nOTHER=x"}, "env.OTHER", "none", "x"),
        ("files('docs/*.md') | length", {"docs/b.md": "b"}, "match docs/*.md", 1, 2),
        ("files('new/*', default=[]) | length", {"new/a": "a"}, "match new/*", 0, 1),
        ("file('docs/a.md').size", {"docs/a.md": "longer"}, "the size of docs/a.md", 1, 6),
        ("files('docs/*') | sum(attribute='size')", {"docs/a.md": "longer"}, "the size of docs/a.md", 1, 6),
        ("file('b', default=none) is none", {"b": "b"}, "the size of b", True, False),
    ],
)
@pytest.mark.parametrize("choice", ["--from=a", "--keep-completed"])
def test_whatever_a_template_read_is_a_source(project, template, change, named, old, new, choice):
    project.write(".env", "TARGET=staging")
    project.write("docs/a.md", "a")
    blocked(project, f'{{id: a, value: "{{{{ {template} }}}}"}}')
    for name, text in change.items():
        project.write(name, text)
    refused = project.resume()
    assert refused.code == 2 and f"{named} (read by a)" in refused.err and "--from a" in refused.err
    assert project.resume(choice).json["tasks"]["a"]["output"] == (old if "keep" in choice else new)
    assert project.resume().code == 0


def test_the_same_run_id_notices_a_new_file(project):
    project.write("in/a", "a")
    workflow = """tasks: [{id: each, for_each: "{{ files('in/*') }}", value: "{{ item.text }}"}]"""
    project.run(workflow)
    project.write("in/b", "b")
    assert "match in/* (read by each)" in project.run(workflow).err


def test_what_was_not_read_is_no_source(project):
    project.write("docs/a.md", "a")
    blocked(
        project,
        """{id: a, value: "{{ files('docs/*') | length }} {{ env.API_TOKEN | length }}"}""",
        env={"API_TOKEN": "x9Kq2Lm8Zt4Vb7Nw"},
    )
    project.write("docs/a.md", "longer")
    assert project.resume(env={"API_TOKEN": "p3Rs6Yd1Hg5Jc0Fe"}).code == 0


@pytest.mark.parametrize(
    ("call", "change", "named"),
    [
        (("list_files", {"glob": "docs"}), {"docs/b.md": "b"}, "match docs/**"),
        (("search_files", {"text": "ANT"}), {"docs/b.md": "plant"}, "the search"),
        (("search_files", {"text": "ant", "glob": "docs/*"}), {"docs/a.md": "two ants"}, "docs/a.md"),
        (("read_file", {"path": "docs/b.md"}), {"docs/b.md": "b"}, "docs/b.md"),
    ],
)
def test_what_file_tools_read_is_a_source(project, model, call, change, named):
    project.write("docs/a.md", "an ant")
    model.answer = calling(call)
    blocked(
        project,
        "{id: look, agent: a, prompt: go}",
        "{id: note, value: an ant, write: docs/note.md}",
        "{id: build, run: 'cd docs; touch $RANDOM.o'}",
    )
    (project / "open").unlink()
    assert project.resume().code == 4  # the run's own files are no change
    for name, text in change.items():
        project.write(name, text)
    refused = project.resume()
    assert refused.code == 2 and named in refused.err and "(read by look)" in refused.err
    assert (project.resume("--keep-completed").code, project.resume().code, len(model.requests)) == (4, 4, 2)


@pytest.mark.parametrize("when", ["deleted afterwards", "edited afterwards", "edited during a command"])
def test_a_change_is_not_taken_for_that_of_some_command(project, when):
    project.write("in.txt", "old")
    running = project.start(f"""
        tasks:
          - {{id: a, value: "{{{{ read('in.txt') }}}}"}}
          - {{id: slow, run: 'touch began; until test -e go; do sleep 0.01; done'}}
          - {GATE}
    """)
    project.await_file("began")
    if "during" in when:
        project.write("in.txt", "new")
    project.write("go", "")
    running.wait()
    if when == "deleted afterwards":
        (project / "in.txt").unlink()
    elif when == "edited afterwards":
        project.write("in.txt", "new")
    assert "in.txt (read by a)" in project.resume().err


def test_an_edit_after_the_runs_own_change_is_noticed(project):
    project.write("in.txt", "old")
    blocked(project, """{id: a, value: "{{ read('in.txt') }}"}""", "{id: tidy, run: echo tidy > in.txt}")
    project.write("in.txt", "mine")
    assert "in.txt (read by a)" in project.resume().err


@pytest.mark.parametrize(
    "work",
    [
        """run: [mv, "{{ item.path }}", done/]""",
        """run: 'echo more >> "$F"', env: {F: "{{ item.path }}"}""",
        """value: "{{ item.text }}", write: "inbox/{{ item.stem }}.de.md" """,
    ],
)
def test_a_fan_out_may_change_the_files_that_it_lists(project, work):
    project.write("done/keep", "")
    for name in "ab":
        project.write(f"inbox/{name} 1.md", name)
    project.run(f"""tasks: [{{id: each, for_each: "{{{{ files('inbox/*.md') }}}}", approval: true, {work}}}]""")
    for name in "ab":
        project.ditto("approve", "r", f"each[inbox/{name} 1.md]")
        done = project.resume()
    assert len(done.output) == len(project.resume().output) == 2


def test_a_waiting_fan_out_takes_in_a_new_file_but_not_its_own_output(project, model):
    project.write("in/a.md", "a")
    project.write("in/b.md", "b")
    project.run(
        """tasks: [{id: t, for_each: "{{ files('in/*.md') }}", prompt: "{{ item.text }}", approval: true, write: "in/{{ item.stem }}.de.md"}]"""
    )
    project.ditto("approve", "r", "t[in/a.md]")
    project.resume()
    project.write("in/c.md", "c")
    assert [each["key"] for each in project.resume().json["tasks"]["t"]["results"]] == ["in/a.md", "in/b.md", "in/c.md"]
    assert sorted(model.prompts) == ["a", "b", "c"]


def test_a_fan_out_under_way_does_not_lose_items_to_a_command_that_empties_its_list(project):
    project.write("queue.json", ["a", "b"])
    project.write("take.sh", """echo '["b"]' > queue.json""")
    project.run("""tasks: [{id: each, for_each: "{{ load('queue.json') }}", run: [bash, take.sh], approval: true}]""")
    project.ditto("approve", "r", "each[a]")
    project.resume()
    project.ditto("approve", "r", "each[b]")
    assert "queue.json (read by each)" in project.resume().err
    assert len(project.resume("--keep-completed").output) == 2


def test_a_fresh_checkout_gets_back_a_written_file_that_was_read_and_that_commands_followed(project):
    blocked(project, "{id: a, value: new, write: f}", """{id: b, value: "{{ read('f') }}"}""", "{id: c, run: 'true'}")
    (project / "f").unlink()
    assert (project.resume().code, project.read("f")) == (0, "new")


def test_a_written_file_that_a_command_removed_stays_removed(project):
    blocked(project, "{id: a, value: new, write: tmp/f}", "{id: c, run: rm -r tmp}")
    assert (project.resume().code, project.resume().code, (project / "tmp").exists()) == (0, 0, False)


@pytest.mark.parametrize("folder", ["notes [v2]", "a{b,c}", "what?"])
def test_a_folder_whose_name_looks_like_a_pattern_means_that_folder(project, folder):
    for name in (folder, "notes 2", "ab", "whats"):
        project.write(f"{name}/n.md", name)
    workflow = """inputs: {dir: string}\ntasks: [{id: a, value: "{{ files(inputs.dir ~ '/*.md') | map(attribute='text') | list }}"}]"""
    assert project.run(workflow, "-i", f"dir={folder}").output == project.resume().output == [folder]


RELEASE = """
    tasks:
      - {id: build, run: echo build >> log}
      - {id: check, value: ok, approval: true}
      - {id: deploy, run: echo deploy >> log}
"""


def test_a_resume_says_which_tasks_were_edited(project):
    project.run(RELEASE)
    assert "dited" not in project.resume().err
    project.edit("echo deploy", "echo ship")
    project.edit("tasks:", "tasks:\n  - {id: tell, value: 1}")
    assert "Tasks edited since the run was last started: deploy. Added: tell." in project.resume().err
    assert "dited" not in project.resume().err


@pytest.mark.parametrize(
    ("old", "new", "asks"),
    [
        (", approval: true", "", "check"),
        ("approval: true", "approval: false", "check"),
        ("  - {id: check, value: ok, approval: true}\n", "", "deploy"),
        ("{id: deploy,", "{id: deploy, dependencies: [build],", "deploy"),
        ("id: check", "id: review", "review"),
    ],
)
def test_an_approval_is_still_asked_for_after_an_edit_removes_it(project, old, new, asks):
    project.run(RELEASE)
    project.edit(old, new)
    for _ in range(2):
        held = project.resume()
        assert (held.statuses[asks], project.lines("log")) == ("awaiting_approval", ["build"])
    for task, status in held.statuses.items():
        if status == "awaiting_approval":
            project.ditto("approve", "r", task)
    assert (project.resume().code, project.lines("log")) == (0, ["build", "deploy"])


def test_so_is_one_in_another_file_that_the_run_had_yet_to_reach(project):
    project.write("inner.yaml", "defaults: {approval: true}\ntasks: [{id: ship, run: touch shipped}]")
    project.run(f"tasks: [{GATE}, {{id: each, for_each: [x], workflow: inner.yaml}}]")
    project.edit("true", "false", "inner.yaml")
    project.write("open", "")
    assert "each[x].ship awaits approval" in project.resume().err


def test_an_edit_cannot_drop_a_task_that_owes_a_cleanup(project):
    project.run(f"tasks: [{{id: up, run: 'true', cleanup: {{run: touch down}}}}, {GATE}]")
    project.edit("id: up", "id: start")
    refused = project.resume()
    assert refused.code == 2 and "up" in refused.err and "ditto stop r" in refused.err
    project.ditto("stop", "r")
    eventually((project / "down").exists)
