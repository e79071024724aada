"""A run cannot rewrite itself, replace an edit that it has not seen, or put the mask in place of real text."""

import pytest
from support.servers import calling, shell, working, write


@pytest.mark.parametrize(
    ("key", "template", "name"),
    [
        ("write", "posts/NAME", "../notes.md"),
        ("write", "posts/NAME", "../w.yaml"),
        ("write", "posts/draft-NAME", "x/../../notes.md"),
        ("write", "posts/NAME", "out/notes.md"),  # a link
        ("artifact", "posts/NAME", "../other.md"),
        ("write", "NAME", "w.yaml"),
        ("write", "NAME", "./posts/../inner.yaml"),
        ("write", "NAME", "shape.json"),
        ("write", "NAME", "ditto.yaml"),
        ("write", "NAME", "posts/ditto.yaml"),
        ("write", "NAME", "w.recording.yaml"),
        ("write", "NAME", "posts/out/w.yaml"),
    ],
)
def test_data_cannot_steer_a_write(project, key, template, name):
    project.write("ditto.yaml", "drain_timeout: 1")
    project.write("inner.yaml", "tasks: [{id: v, value: 1}]")
    project.write("shape.json", {"type": "string"})
    project.write("posts/keep", "")
    (project / "posts/out").symlink_to("..")
    path = template.replace("NAME", "{{ inputs.name }}")
    workflow = f"inputs: {{name: string}}\ntasks: [{{id: i, workflow: inner.yaml}}, {{id: a, value: planted, schema: shape.json, {key}: '{path}'}}]"
    assert project.run(workflow, "-i", f"name={name}").failures == {"a": "OUTSIDE_WORKDIR"}
    assert not [path for path in project.folder.rglob("*") if path.is_file() and path.read_bytes() == b"planted"]


def test_an_author_can_name_the_very_file(project):
    project.run(
        """tasks: [{id: a, value: 'drain_timeout: 1', write: ditto.yaml}, {id: b, for_each: [x], value: b, write: 'sites/{{ item }}/ditto.yaml'}]"""
    )
    assert (project.read("ditto.yaml"), project.read("sites/x/ditto.yaml")) == ("drain_timeout: 1", "b")


CODER = "agents: {coder: {tools: [read_file, write_file, edit_file, shell]}}\ntasks: [{id: fix, agent: coder, prompt: go, write_scope: SCOPE}]"


@pytest.mark.parametrize(
    "script", ["echo '#' >> w.yaml", "rm ditto.yaml", "echo x > w.recording.yaml", "mkdir a; echo x > a/ditto.yaml"]
)
def test_an_agent_cannot_rewrite_the_run(project, model, script):
    model.answer = working([shell(f"echo new > notes.txt; {script}")])
    settings = project.read("ditto.yaml")
    done = project.run(workflow := CODER.replace("SCOPE", "[./]"))
    assert (done.failures, project.read("w.yaml"), project.read("ditto.yaml")) == (
        {"fix": "WRITE_SCOPE_VIOLATION"},
        workflow,
        settings,
    )
    assert "+new" in project.read(".ditto/runs/r/fix.patch")
    assert sorted(path.name for path in project.folder.iterdir()) == [".ditto", "ditto.yaml", "w.yaml"]


def test_a_model_is_told_at_once_and_its_other_work_counts(project, model):
    model.answer = calling(write("w.yaml", "tasks: []"), write("notes.txt", "new"))
    done = project.run(workflow := CODER.replace("SCOPE", "[./]"))
    assert "WRITE_SCOPE_VIOLATION" in done.output and (project.read("w.yaml"), project.read("notes.txt")) == (
        workflow,
        "new",
    )


def test_a_scope_that_names_the_file_allows_it(project, model):
    model.answer = working([write("w.yaml", "tasks: []")])
    assert (project.run(CODER.replace("SCOPE", "[./, w.yaml]")).code, project.read("w.yaml")) == (0, "tasks: []")


@pytest.mark.parametrize(
    "tasks",
    [
        """{id: new, prompt: "{{ read('doc.md') }}", write: doc.md}""",
        """{id: new, prompt: "{{ read('link.md') }}", write: ./doc.md}""",
        """{id: old, value: "{{ read('doc.md') }}"}, {id: new, prompt: "{{ tasks.old.output }}", write: doc.md}""",
        """{id: new, for_each: "{{ files('d*.md') }}", prompt: "{{ item.text }}", write: "{{ item.path }}"}""",
    ],
)
def test_an_edit_made_while_the_model_works_is_kept(project, model, tasks):
    project.write("doc.md", "old")
    (project / "link.md").symlink_to("doc.md")
    model.answer = lambda asked: project.write("doc.md", "mine") and f"better {asked.prompt}"
    done = project.run(f"tasks: [{tasks}]")
    assert list(done.failures.values()) == ["WRITE_CONFLICT"] and "written/doc.md" in done.err
    assert (project.read("doc.md"), project.read(".ditto/runs/r/written/doc.md")) == ("mine", "better old")
    if "id: old" in tasks:
        assert (project.resume("--keep-completed").code, project.read("doc.md")) == (1, "mine")
    assert (project.resume(*["--from", "old"] * ("id: old" in tasks)).code, project.read("doc.md")) == (
        0,
        "better mine",
    )


def test_a_write_may_follow_the_runs_own_changes_once_it_has_read_them(project):
    project.write("doc.md", "a")
    workflow = """
        tasks:
          - {id: first, value: "{{ read('doc.md') }}b", write: doc.md}
          - {id: blind, value: c, write: doc.md}
          - {id: tool, run: printf d >> doc.md}
          - {id: again, value: "{{ read('doc.md') }}e"}
          - {id: last, value: "{{ tasks.again.output }}", write: doc.md}
    """
    assert (project.run(workflow).code, project.read("doc.md")) == (0, "cde")
    unread = workflow.replace("{{ read('doc.md') }}e", "e")
    assert project.run(unread, "--run-id", "other").failures == {"last": "WRITE_CONFLICT"}


COMPOSE = "image: postgres:17\n"
LOGIN = "{id: login, run: 'true', env: {P: '{{ secrets.DB }}'}}"
READ = """{id: a, value: "{{ read('compose.yaml') }}"}"""


@pytest.mark.parametrize(
    "tasks",
    [
        """{id: z, value: "{{ read('compose.yaml') | replace('17', '18') }}", write: compose.yaml}""",
        """{id: z, prompt: "{{ read('compose.yaml') | trim }}", write: out}""",
        "{id: z, run: cat compose.yaml, write: out}",
        READ + ", {id: z, run: cat > out, stdin: '{{ tasks.a.output }}'}",
        READ + ", {id: b, value: 1, approval: true}, {id: z, value: '{{ tasks.a.output }}', write: out}",
        READ + ", {id: b, prompt: '{{ tasks.a.output | trim }}'}, {id: z, value: '{{ tasks.b.output }}', write: out}",
        READ + ", {id: z, http: {url: 'URL/', query: {q: '{{ tasks.a.output }}'}}}",
        READ + ", {id: z, value: x, write: 'out{{ tasks.a.output | trim }}'}",
        READ + ", {id: z, workflow: inner.yaml, with: {text: '{{ tasks.a.output }}'}}",
        """{id: z, for_each: "{{ [read('compose.yaml')] }}", run: [touch, 'out{{ item }}']}""",
        "{id: a, for_each: [1], run: cat compose.yaml}, {id: z, value: '{{ tasks.a.output }}', write: out}",
        "{id: z, tasks: [{id: a, run: cat compose.yaml}], write: out}",
    ],
)
def test_the_mask_never_takes_the_place_of_real_text(project, model, web, tasks):
    project.write(".env", "DB=postgres")
    project.write("compose.yaml", COMPOSE)
    project.write("inner.yaml", "inputs: {text: string}\ntasks: [{id: save, value: '{{ inputs.text }}', write: out}]")
    done = project.run(f"tasks: [{LOGIN}, {tasks.replace('URL', web.url)}]")
    if done.code == 4:
        project.ditto("approve", "r", "b")
        done = project.resume()
    (failure,) = done.json["failures"]
    assert (failure["task"][0], failure["code"]) == ("z", "MASKED_SECRET") and "the secret DB" in failure["message"]
    assert (project.read("compose.yaml"), list(project.folder.glob("out*")), web.requests) == (COMPOSE, [], [])


def test_exact_text_and_innocent_stars_are_delivered(project, model):
    project.write(".env", "DB=postgres")
    project.write("postgres/compose.yaml", COMPOSE)
    project.write("page.md", "***bold***")
    done = project.run(f"""
        deliver: {{run: cat > delivered}}
        tasks:
          - {LOGIN}
          - {{id: log, run: cat postgres/compose.yaml}}
          - {{id: exact, run: cat > exact, stdin: "{{{{ read('postgres/compose.yaml') }}}}"}}
          - {{id: named, for_each: "{{{{ files('postgres/*') }}}}", run: [cp, "{{{{ item.path }}}}", copied]}}
          - {{id: literal, for_each: [postgres], run: [touch, "{{{{ item }}}}/made"]}}
          - {{id: stars, prompt: "{{{{ read('page.md') }}}}", write: postgres/page.md}}
          - {{id: fails, run: cat postgres/compose.yaml; false, optional: true}}
          - {{id: alert, run: cat > alert, stdin: "{{{{ tasks.fails.error.message }}}}"}}
        output: "{{{{ tasks.log.output }}}}"
    """)
    assert (done.output, project.read("exact"), project.read("copied")) == ("image: ***:17", COMPOSE, COMPOSE)
    assert (project.read("postgres/page.md"), project.read("alert")) == (
        "re: ***bold***",
        "exit status 1: image: ***:17",
    )
    assert (project / "postgres/made").exists() and "***:17" in project.read("delivered")


def test_a_model_that_writes_back_the_mask_is_told(project, model):
    project.write(".env", "DB=postgres")
    project.write("compose.yaml", COMPOSE)
    model.answer = calling(("read_file", {"path": "compose.yaml"}), write("copy.yaml", "image: ***:18\n"))
    done = project.run(CODER.replace("SCOPE", "[./]").replace("tasks: [", f"tasks: [{LOGIN}, "))
    assert "in place of the secret DB" in done.output and not (project / "copy.yaml").exists()


def test_a_task_that_runs_again_does_not_write_over_an_edit_to_its_file(project):
    project.run("tasks: [{id: setup, run: 'true'}, {id: a, value: first, write: a.md}]")
    project.write("a.md", "mine")
    for _ in range(2):
        assert (project.resume("--from", "setup").code, project.read("a.md")) == (0, "mine")
    project.edit("first", "second")
    for _ in range(2):
        assert (project.resume().failures, project.read("a.md")) == ({"a": "WRITE_CONFLICT"}, "mine")
    assert (project.resume("--overwrite").code, project.read("a.md")) == (0, "second")
