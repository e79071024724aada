import re
import subprocess

import pytest
from support.servers import Response

WORKFLOW = """
inputs:
  inbox: path
agents:
  judge: {role: A judge of manners, model: lab/judge}
tasks:
  - id: fetch
    run: [touch, fetched]
  - id: classify
    for_each: "{{ load(inputs.inbox) if tasks.fetch.output else [] }}"
    prompt: "Sort: {{ item.text }}"
    fields: {intent: string}
    write: "out/{{ item.id }}.json"
  - id: notify
    run: [touch, notified]
deliver: {run: [touch, delivered]}
"""
EVAL = """
workflow: w.yaml
task: classify
cases: cases.csv
variants:
  small: {model: lab/small}
  large: {model: lab/large}
scores:
  right: output.intent == case.intent
"""
REFUSAL = Response({"error": {"message": "no such luck"}}, status=400)


def sort(asked):
    """The large model is always right, and the small one calls everything a cat. Message n is about a dog if n is odd."""
    name = asked.json["model"]
    if name == "judge":
        return {"reason": "so it is", "verdict": "pass" if "dog" in asked.prompt else "fail"}
    is_odd = int(re.search(r"message (\d+)", asked.prompt)[1]) % 2
    return {"intent": "dog" if is_odd and name != "small" else "cat"}


class Sorting:
    """A project with a workflow that sorts messages, and its eval."""

    refusal = REFUSAL
    sort = staticmethod(sort)

    def __init__(self, project, model):
        self.project, self.model = project, model
        model.answer = sort
        project.write("w.yaml", WORKFLOW)
        project.write("w.eval.yaml", EVAL)
        self.write_cases(6)

    def write_cases(self, count):
        rows = (f"c{n},message {n},{'dog' if n % 2 else 'cat'}\n" for n in range(count))
        self.project.write("cases.csv", "id,text,intent\n" + "".join(rows))

    def add(self, text):
        with (self.project / "w.eval.yaml").open("a") as file:
            file.write(f"{text}\n")

    def edit(self, old, new):
        self.project.edit(old, new, "w.eval.yaml")

    def drop_variants(self):
        self.edit(EVAL[EVAL.index("variants") : EVAL.index("scores")], "")

    def commit(self):
        for command in (
            ["init", "-qb", "main"],
            ["add", "-A"],
            ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-qm", "m"],
        ):
            subprocess.run(["git", *command], cwd=self.project.folder, check=True)

    def run(self, *arguments, **options):
        self.model.requests.clear()
        return self.project.ditto("eval", "w.eval.yaml", *arguments, **options)

    def report(self, *arguments, code=0):
        done = self.run("--json", *arguments)
        assert done.code == code, done.err + done.out[-1000:]
        return done.json

    @property
    def asked(self):
        """The models that the last run asked, with how often."""
        names = [each.json["model"] for each in self.model.requests]
        return {name: names.count(name) for name in names}


@pytest.fixture
def sorting(project, model):
    return Sorting(project, model)


@pytest.fixture
def committed(sorting):
    """The prompt is in a file of its own, and the model goes wrong if it says "badly"."""
    sorting.drop_variants()
    sorting.write_cases(20)
    sorting.project.edit("Sort:", "{{ read('prompt.md') }}")
    sorting.project.write("prompt.md", "Sort well")
    sorting.model.answer = lambda asked: {"intent": "cat"} if "badly" in asked.prompt else sorting.sort(asked)
    sorting.commit()
    return sorting
