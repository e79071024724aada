"""Keys and placeholders from other tools get advice that works, and that the migration guide repeats."""

import copy
import re

import pytest
import yaml
from support.project import REPOSITORY

import ditto
from ditto.specs import hints

PLACES = {"ditto workflow": "Top level", "Agent": "Agent", "Task": "Task", "Input": "Input"}
KINDS = {"prompt", "run", "value", "ask", "tasks", "workflow", "plan", "end"}
WORKFLOW = {
    "model": "openai/m",
    "inputs": {"topic": {"type": "string"}},
    "agents": {"writer": {"role": "Writer"}, "lead": {"role": "Leader"}},
    "tasks": [
        {"id": "draft", "prompt": "Draft.", "agent": "writer"},
        {"id": "edit", "prompt": "Edit.", "agent": "writer"},
    ],
}
# Where a piece of advice says that its YAML goes. Without one of these, it goes where the other tool's key was.
DESTINATIONS = {
    " on the task": "Task",
    " on a new task": "Task",
    " on a list": "Task",
    " on a fan-out": "Task",
    " on the agent": "Agent",
    " at the top level": "Top level",
    " in ditto.yaml": "Settings",
}
ADVICE = {
    (PLACES[place], name): advice
    for table in (hints.UNKNOWN_KEYS, hints.MISUSED_KEYS)
    for place, entries in table.items()
    for names, advice in entries.items()
    for name in names.split(", ")
} | {("Template", name): advice for names, advice in hints.TEMPLATE_NAMES.items() for name in names.split(", ")}
GUIDE = [
    (place, name, advice.replace("\\|", "|"))
    for names, places, advice in re.findall(
        r"(?m)^\| (`.*`) \| ((?:Top level|Agent|Task|Input|Template).*?) \| (.*)\. \|$",
        (REPOSITORY / "docs/guides/migrating.md").read_text(),
    )
    for place in places.split(", ")
    for name in re.findall("`(.*?)`", names)
]


@pytest.fixture
def problems(project, inside):
    """Loads a workflow in this process, and gives what is wrong with it."""

    def load(workflow, settings=None):
        project.write("ditto.yaml", settings or {})
        project.write("other.yaml", "tasks: [{id: a, value: 1}]")
        try:
            ditto.Team(project.write("w.yaml", workflow))
        except ditto.InvalidFile as error:
            return "\n".join(each.message for each in error.problems)
        return ""

    return load


def parts_of(workflow):
    return {
        "Top level": workflow,
        "Agent": workflow["agents"]["writer"],
        "Task": workflow["tasks"][-1],
        "Input": workflow["inputs"]["topic"],
    }


def having(place, name):
    workflow = copy.deepcopy(WORKFLOW)
    if place == "Template":
        workflow["tasks"][-1]["prompt"] = f"{{{{ {name}.x }}}}"
    else:
        key, _, value = name.partition(": ")
        parts_of(workflow)[place][key] = value or "text"
    return workflow


def following(advice, place):
    """A workflow and its settings, with all the YAML and templates that the advice quotes."""
    workflow, settings = copy.deepcopy(WORKFLOW), {}
    parts = parts_of(workflow) | {"Settings": settings}
    task = parts["Task"]
    for quoted, after in re.findall(r"`(.*?)`([^`]*)", advice):
        if quoted.startswith("{{"):
            task["prompt"] += quoted
        elif ": " in quoted:
            default = "Task" if place == "Template" else place
            destination = next((part for words, part in DESTINATIONS.items() if after.startswith(words)), default)
            written = yaml.safe_load(quoted)
            if after.startswith(" on a list"):
                written.setdefault("tasks", [{"id": "inner", "value": 1}])
            if destination == "Task" and (written.keys() & KINDS or "env" in written):
                task.pop("agent", None)
                task.pop("prompt", None)
                if "env" in written:
                    task["run"] = "make"
            parts[destination].update(written)
    if "fan-out" in advice:
        task["for_each"] = [{"os": "linux"}]
    return workflow, settings


@pytest.mark.parametrize(("place", "name"), ADVICE)
def test_a_key_gets_its_advice_and_following_it_gives_a_valid_workflow(problems, place, name):
    advice = ADVICE[place, name]
    assert advice in problems(having(place, name))
    assert problems(*following(advice, place)) == ""


@pytest.mark.parametrize(("place", "name", "advice"), GUIDE, ids=[f"{place}-{name}" for place, name, _ in GUIDE])
def test_the_guide_says_what_the_error_says(problems, place, name, advice):
    said = problems(having(place, name))
    if renamed := re.fullmatch(r"Rename it to `(\w+)`", advice):
        assert f"did you mean '{renamed[1]}'?" in said
        assert "unknown key" not in problems(having(place, renamed[1]))
    else:
        assert advice.lower() in said.lower()


def test_the_guide_has_every_key_and_every_piece_of_advice():
    assert {name for _, name in ADVICE} - {name for _, name, _ in GUIDE} == {"top_p"}  # of none of the three tools
    assert {each.lower() for each in ADVICE.values()} <= {advice.lower() for _, _, advice in GUIDE}


@pytest.mark.parametrize(
    ("pasted", "said"),
    [
        ("researcher: {role: Researcher, backstory: Careful}", "put it under `agents`"),
        ("research: {description: Look, expected_output: A list}", "list it under `tasks`, with `id: research`"),
        ("tasks: {research: {description: Look}}", "list the tasks, each with an id"),
        ("tasks: [{id: a, description: Look}]", "the text for a model goes in `prompt`"),
        ("agents: [{name: a, prompt: Look}]", "give each agent an id"),
        ("tasks:\n  - id: a\n    prompt: !file look.md", "{{ read('notes.md') }}"),
        ("tasks: [{id: a, tasks: [{id: b, run: make, Continue_On_Error: true}]}]", "`optional: true`"),
        ("defaults: {timeout-minutes: 5}\ntasks: []", "`timeout: 10m`"),
        ("tasks: [{id: a, run: make, when: always()}]", "`cleanup:"),
        ("tasks: [{id: a, run: make, when: env.A && env.B}]", "write `and`, `or` and `not`"),
        ("inputs: {x: {type: string, required: true}}\ntasks: []", "leave this out"),
    ],
)
def test_what_people_paste_gets_advice(problems, pasted, said):
    assert said in problems(pasted)


def test_a_key_that_is_not_allowed_gets_no_advice_about_its_value(problems):
    assert (
        problems("defaults: {run: {shell: bash}}\ntasks: []")
        == "'run' cannot be set under `defaults`; set it on each task"
    )


def with_task(task, **agent):
    inputs = {"topic": "string", "price": "number"}
    tasks = [{"id": "a", "value": 1}, {"id": "b"} | task]
    return {"model": "openai/m", "inputs": inputs, "agents": {"writer": agent}, "tasks": tasks}


@pytest.mark.parametrize(
    ("workflow", "said"),
    [
        (with_task({"prompt": "Write about ${{ inputs.topic }}."}), "write {{ inputs.topic }} without it"),
        (with_task({"run": "make", "env": {"KEY": "${{ secrets.KEY }}"}}), "write {{ secrets.KEY }} without it"),
        (with_task({"run": ["echo", "${{tasks.a.output}}"]}), "write {{tasks.a.output}} without it"),
        (with_task({"run": "echo '${{ github.sha }}'"}), "does not fill in ${{ github.sha }}"),
        (with_task({"run": "echo ${{ steps.a.outputs.x }}"}), "{{ tasks.draft.output }}"),
        (with_task({"value": 1}, role="{subject} researcher"), "declare `subject` under `inputs`"),
        (with_task({"value": 1}, background="You know {topic}."), "did you mean {{ inputs.topic }}?"),
        (with_task({"prompt": "It is {current_year}.", "expected_output": "A list"}), "{{ inputs.current_year }}"),
    ],
)
def test_another_tools_placeholder_is_refused(problems, workflow, said):
    assert said in problems(workflow)


@pytest.mark.parametrize(
    "task",
    [
        {"prompt": "Find gifts under ${{ inputs.price }}."},
        {"prompt": "That comes to ${{ tasks.a.output }}."},
        {"value": {"total": "${{ tasks.a.output }}"}},
        {"value": "{{ '$' }}{{ inputs.topic }}", "description": "It was ${{ inputs.topic }}."},
        {"run": "make", "env": {"TEXT": "{% raw %}${{ secrets.KEY }}{% endraw %}"}},
        {"run": "grep -F '${{ github.sha }}' .github/workflows/ci.yml"},
        {"prompt": "Keep {name} as it is."},
        {"prompt": "Document /users/{id}, `{name}` and '{year}'.", "expected_output": 'JSON, as in {"a": 1}'},
    ],
)
def test_prices_and_text_about_placeholders_are_accepted(problems, task):
    assert problems(with_task(task)) == ""


def test_a_placeholder_is_refused_at_its_place_before_anything_runs(project):
    done = project.run("tasks:\n  - id: a\n    run: touch ran\n    env:\n      HOME: in ${{ env.HOME }}\n")
    assert done.code == 2 and "w.yaml:5:16: the $ would stay" in done.err and not (project / "ran").exists()
