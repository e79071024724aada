"""Files as people write them, and what is said about mistakes."""

import json
import re

import jsonschema
import pytest
from support.project import EXAMPLES

MARKER = "  - {id: first, run: touch ran}\n"


@pytest.mark.parametrize(
    ("tail", "place", "said"),
    [
        ("  - id: a\n   run: x", "4:4", "expected"),
        ("  - id: a\n\trun: x", "4:1", "indent with spaces"),
        ("  - id: a\n    value: {{ inputs.x }}", "4:12", "must be in quotes"),
        ("  - id: a\n    value: 1\n    value: 2", "5:5", "duplicate key 'value'; it is also on line 4"),
        ("  - {id: first, value: 1}", "3:10", "duplicate id 'first'; it is also on line 2"),
        ("  - {id: a, value: 1, depends_on: [first]}", "3:23", "did you mean 'dependencies'"),
        ("  - {id: a, value: 1, allowParallelExecution: true}", "3:23", "did you mean 'parallel'"),
        ("  - {id: a, value: 1, aproval: true}", "3:23", "did you mean 'approval'"),
        ("approval: true", "3:1", "is a key of a task"),
        ("agents: {x: {backstory: y}}", "3:14", "did you mean 'background'"),
        ("  - {id: a, value: 1, dependencies: [frist]}", "3:38", "unknown task 'frist'; did you mean 'first'"),
        ('  - {id: a, value: "{{ tasks.frist.output }}"}', "3:30", "did you mean 'first'"),
        ('  - {id: T-1, value: 1}\n  - {id: a, value: "{{ tasks.T-1 }}"}', "4:30", "tasks['T-1']"),
        ('  - {id: a, value: "{{ tasks.first.code }}"}', "3:30", "tasks.first.output.code"),
        ('  - {id: a, value: "{{ item }}"}', "3:24", "only with `for_each`"),
        ('  - {id: a, value: "{{ 1 + }}"}', "3:21", "bad template"),
        ('  - {id: a, value: "{{ 1 | uper }}"}', "3:21", "did you mean 'upper'"),
        ('  - {id: a, value: "{{ secrets.X }}"}', "3:32", "MCP servers may use"),
        ('  - {id: a, value: "Hi {name}"}\ninputs: {name: string}', "3:24", "{{ inputs.name }}"),
        ('  - {id: a, run: "echo {{ inputs.n }}"}\ninputs: {n: string}', "3:24", 'env: {VALUE: "{{ inputs.n }}"}'),
        ("  - {id: a, value: 1, dependencies: b}\n  - {id: b, value: 1, dependencies: a}", "3:37", "a → b → a"),
        ("  - {id: a}", "3:5", "needs one of `prompt`"),
        ("  - {id: a, value: 1, run: x}", "3:5", "cannot go together"),
        ("  - {id: a b, value: 1}", "3:10", "letters, digits"),
        ("  - {id: a, value: 1, stdin: x}", "3:23", "goes only with `run`"),
        ("  - {id: a, value: 1, timeout: soon}", "3:32", "a duration such as"),
        ("  - {id: a, value: 1, retries: -1}", "3:32", "at least 0"),
        ("  - {id: a, value: 1, fields: {n: int}}", "3:35", "did you mean 'integer'"),
        ("  - {id: a, value: 1, fields: {n: {type: integer, min: 1}}}", "3:51", "did you mean 'minimum'"),
        ("  - {id: a, value: 1, schema: absent.json}", "3:31", "absent.json does not exist"),
        ("  - {id: a, value: 1, artifact: ../out}", "3:33", "inside the run's folder"),
        ("  - {id: a, value: 1, artifact: report.json}", "3:33", "another name"),
        ("  - {id: a, value: 1, for_each: inputs.all}", "3:33", "expected a list"),
        ("  - {id: a, prompt: x, agent: nobody}", "3:31", "unknown agent 'nobody'"),
        ("  - {id: a, prompt: x, model: opnai/x}", "3:31", "did you mean 'openai'"),
        ("  - {id: a, prompt: x}", "3:21", "no model is chosen"),
        ("  - {id: a, prompt: x, model: mistral/x}", "3:31", "set MISTRAL_API_KEY"),
        ('  - {id: a, run: [echo, "{{ secrets.TOKEN }}"]}', "3:37", "TOKEN is not set"),
        ("inputs: {topic: string}", "3:10", "-i topic=VALUE"),
        ("inputs: {n: {type: integer, default: many}}", "3:38", "is not valid"),
        ("workdir: nowhere", "3:10", "not a folder"),
        ("on_failure: contnue", "3:13", "did you mean 'continue'"),
        ("---\ntasks: []", "4:1", "a second YAML document"),
        ("x-deep: " + "[" * 50_000, "3:\\d+", "limit of 100 levels"),
        ("x-a: &a [1, *a]", "3:\\d+", "limit of 100 levels"),
        (
            "x-0: &0 [a,a,a,a,a,a,a,a,a]\n" + "".join(f"x-{n}: &{n} [{f'*{n - 1},' * 9}]\n" for n in range(1, 12)),
            "\\d+:\\d+",
            "2,000,000 values",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_at_its_place_before_anything_runs(project, tail, place, said):
    done = project.run(f"tasks:\n{MARKER}{tail}\n")
    assert done.code == 2
    assert re.search(rf"^w\.yaml:{place}: .*{re.escape(said)}", done.err, re.MULTILINE), done.err
    assert sorted(path.name for path in project.folder.iterdir()) == ["w.yaml"]


@pytest.mark.parametrize(
    "content", [b"", b"- a", b"just text", b"tasks: 3", b"tasks: [1, [], null]", b"\xff\xfe", b"a: \0"]
)
def test_what_is_no_workflow_is_refused(project, content):
    project.write("w.yaml", content)
    done = project.ditto("run", "w.yaml")
    assert (done.code, done.out) == (2, "")
    assert "w.yaml" in done.err


def test_a_file_past_the_limit_is_refused(project):
    with project.write("w.yaml", b"").open("wb") as file:
        file.truncate(33 * 2**20)
    assert "limit of 4 MiB" in project.ditto("run", "w.yaml").err


def test_all_problems_come_at_once_in_each_format(project):
    project.write(
        "w.yaml",
        "tasks:\n  - {id: a, value: 1, retry: 2}\n  - {id: b, value: '{{ tasks.c.output }}'}\nconcurrency: 0\n",
    )
    text = project.ditto("validate", "w.yaml")
    assert text.code == 2
    assert "    2 |   - {id: a, value: 1, retry: 2}\n      |                       ^" in text.err
    problems = project.ditto("validate", "w.yaml", "--format", "json").json["problems"]
    assert [(each["line"], each["column"]) for each in problems] == [(2, 23), (3, 30), (4, 14)]
    assert project.ditto("validate", "w.yaml", "--format", "github").out.startswith(
        "::error file=w.yaml,line=2,col=23::"
    )
    assert project.ditto("run", "w.yaml").err == text.err.removesuffix("3 problems\n")


AS_TYPED = """\
x-shared: &shared {env: {VERSION: 1.10, ZIP: 01234, FLAG: no}, parallel: yes, timeout: 1h30m}
inputs:
  version: {type: string, default: 1.10}
tasks:
  - {id: 1, value: [de, no, on, 12:30, 2026-12-31, 1.10, ~, 你好]}
  - <<: *shared
    id: shell
    parallel: no
    dependencies: 1
    run: |
      echo "$VERSION $ZIP $FLAG"
      echo second
output: ["{{ tasks['1'].output }}", "{{ tasks.shell.output }}", "{{ inputs.version }}"]
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_yaml_means_what_people_mean(project, saved):
    done = project.run(saved(AS_TYPED).encode(), env={"LANG": "C"})
    assert done.output == [
        ["de", "no", "on", "12:30", "2026-12-31", 1.1, None, "你好"],
        "1.10 01234 no\nsecond",
        "1.10",
    ]


def test_defaults_go_only_to_tasks_that_they_fit(project, model):
    done = project.run("""
        agents: {poet: {role: Poet}}
        defaults: {agent: poet, env: {A: a, B: b}}
        tasks:
          - {id: ask, prompt: hello}
          - {id: shell, run: echo $A$B, env: {B: c}}
    """)
    assert (done.output, done.json["tasks"]["ask"]["agent"]) == ("ac", "poet")


def test_a_script_may_hold_braces_that_are_not_dittos(project):
    assert (
        project.run("""
        tasks:
          - id: a
            run: x=abc; echo '{{.State.Status}} {{ index .Labels "a" }} {{ .item }}' ${#x}
    """).output
        == '{{.State.Status}} {{ index .Labels "a" }} {{ .item }} 3'
    )


def test_the_published_schemas_are_valid_and_accept_the_examples(project):
    import yaml

    schema = project.ditto("schema").json
    for each in (schema, project.ditto("schema", "settings").json):
        jsonschema.Draft202012Validator.check_schema(each)
    workflows = [path for path in EXAMPLES.rglob("*.yaml") if "\ntasks:" in path.read_text()]
    for path in workflows:
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    assert project.ditto("validate", *workflows).code == 0
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tasks": [{"id": "a", "value": 1, "stdin": "x"}]}, schema)


INPUTS = """
    inputs:
      text: {type: string, default: ""}
      count: {type: integer, minimum: 1, default: 1}
      flag: {type: boolean, default: no}
      tags: {type: array, default: []}
      note: string?
    tasks: [{id: a, value: "{{ inputs }}"}]
"""


def test_inputs_are_literal_and_typed(project):
    project.write("tags.json", ["a", 1])
    project.write("all.yaml", "note: 1.10\ncount: 2")
    done = project.run(
        INPUTS,
        "--inputs",
        "all.yaml",
        "--input-file",
        "tags=tags.json",
        "-i",
        "text=@x=007 {{ 1 }}",
        "-i",
        "count=7",
        "-i",
        "flag=Yes",
    )
    assert done.output == {"text": "@x=007 {{ 1 }}", "count": 7, "flag": True, "tags": ["a", 1], "note": "1.10"}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["-i", "count=0"], "less than the minimum"),
        (["-i", "count=many"], "not of type 'integer'"),
        (["-i", "cuont=1"], "did you mean 'count'"),
        (["-i", "count"], "NAME=VALUE"),
        (["--input-file", "text=absent"], "absent does not exist"),
        (["--model", "nothing"], "provider/name"),
        (["--run-id", "../up"], "cannot be a run id"),
        (["--only", "b"], "no top-level task"),
        (["--config", "absent.yaml"], "does not exist"),
        (["--concurrency", "0"], "--concurrency"),
    ],
)
def test_bad_arguments_exit_2(project, arguments, said):
    done = project.run(INPUTS, *arguments)
    assert done.code == 2 and said in done.err


def test_a_given_path_is_relative_to_here_and_a_default_to_the_workflow(project):
    project.write(
        "flows/w.yaml", "inputs: {f: {type: path, default: d.txt}}\ntasks: [{id: a, value: '{{ read(inputs.f) }}'}]"
    )
    project.write("flows/d.txt", "beside\n")
    project.write("d.txt", "here\n")
    assert project.ditto("run", "flows/w.yaml").out == "beside\n"
    assert project.ditto("run", "flows/w.yaml", "-i", "f=d.txt").out == "here\n"


def test_one_variable_has_one_value_and_dotenv_is_not_exported(project):
    project.write(".env", "\ufeffA=file\r\nexport B='${HOME}'\r\n# note\r\nC=file\r\n".encode())
    done = project.run(
        """
        tasks:
          - {id: a, env: {X: "{{ env.A }} {{ env.B }} {{ env.C }}"}, run: 'echo "$X|$A|$C|$OPENAI_API_KEY"'}
        """,
        env={"C": "real", "OPENAI_API_KEY": "sk-0123456789abcdef"},
    )
    assert done.output == "file ${HOME} real||real|"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (".env", "A=1\n\nKEY sk-very-private\n", ".env:3:1: expected NAME=value"),
        ("ditto.yaml", "providers: {lab: {}}", "ditto.yaml:1:13: provider 'lab' needs a `base_url`"),
        ("ditto.yaml", "modle: a/b", "did you mean 'model'"),
        ("ditto.yaml", "models: {fast: openai/x}\nmodel: fsat", "did you mean 'fast'"),
    ],
)
def test_mistakes_in_settings(project, name, content, said):
    project.write(name, content)
    done = project.run("tasks: []")
    assert done.code == 2 and said in done.err and "very-private" not in done.err


def test_settings_and_state_are_found_above_the_current_folder(project, model):
    project.write("deep/w.yaml", "tasks: [{id: a, prompt: hi}]")
    assert project.ditto("run", "w.yaml", cwd="deep").out == "re: hi\n"
    assert project.read(".ditto/.gitignore") == "*\n"


def test_the_order_in_which_a_model_is_chosen(project, model):
    tasks = "agents: {x: {model: lab/agent}}\ntasks: [{id: a, prompt: a, agent: x, model: lab/task}, {id: b, prompt: b, agent: x}, {id: c, prompt: c}]\n"
    project.run(tasks)
    project.run(tasks, "--run-id", "2", env={"DITTO_MODEL": "lab/variable"})
    project.run(tasks + "model: lab/flow", "--run-id", "3", env={"DITTO_MODEL": "lab/variable"})
    project.run(tasks, "--run-id", "4", "--model", "lab/flag")
    chosen = " ".join(asked.json["model"] for asked in model.requests)
    assert chosen == "task agent m task agent variable task agent flow flag flag flag"


def test_init_writes_a_workflow_that_runs_and_never_overwrites(project, model):
    (project / "ditto.yaml").unlink()
    assert project.ditto("init", "bare").code == 0
    assert project.read("bare/ditto.yaml").startswith("model: local/")
    assert project.ditto("init", env={"MISTRAL_API_KEY": "k"}).code == 0
    assert project.read("ditto.yaml").startswith("model: mistral/")
    project.append("ditto.yaml", f"providers: {{mistral: {{base_url: '{model.url}'}}}}")
    model.script("Bees dance.", {"question": "Who dances?", "answer": "Bees"})
    assert json.loads(project.ditto("run", "workflow.yaml", env={"MISTRAL_API_KEY": "k"}).out)["answer"] == "Bees"
    assert project.ditto("init").code == 2
