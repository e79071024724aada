"""Saves the data that one release of ditto stores, for tests/test_stored_data.py.

    PYTHONPATH=tests python tests/data/make_release.py PATH/TO/ditto tests/data/release-VERSION

Run it once for each release that changes a stored format. Never write a folder again: add another.

    project/          the workflow, its sources, and what the runs wrote in out/<run id>/
    journal.sql       the journal and the cache
    runs/             the runs' folders
    w.recording.yaml  the recording
    printed.jsonl     commands that look at the runs, each with the JSON that it printed
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from support import newsletter
from support.project import eventually, plain_environment
from support.servers import DROP, Model, Response, Server

SOURCES = Path(__file__).parent / "release-0.1.0/project"
FOLDER = Path("/tmp/project")  # the journal holds this path, so it says nothing of the machine

LOOKS = [
    "list",
    *(f"show {run}" for run in ("completed", "partial", "waiting", "killed")),
    *(f"show completed {task}" for task in ("stock", "reorder", "probe", "survey", "fix", "slogan", "tally")),
    *(f"show partial {task}" for task in ("translate", "translate[de]")),
    *(f"show waiting {task}" for task in ("headline", "summaries[notes/pears.md]", "publish.stage", "farewell")),
    *(f"show waiting {task}" for task in newsletter.APPROVALS),
    "show killed fix",
    "logs waiting",
]


class Maker:
    def __init__(self, program, model, service):
        self.program = program
        self.model = model
        self.env = plain_environment() | newsletter.environment(service)

    @contextmanager
    def fresh_project(self):
        shutil.copytree(SOURCES, FOLDER, ignore=shutil.ignore_patterns("out"))
        try:
            (FOLDER / "ditto.yaml").write_text(newsletter.settings(self.model))
            yield
        finally:
            shutil.rmtree(FOLDER)

    def ditto(self, *arguments, expect=0):
        done = subprocess.run(
            [self.program, *arguments],
            cwd=FOLDER,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == expect, f"ditto {' '.join(arguments)} exited {done.returncode}:\n{done.stderr}"
        return done.stdout

    def run_to_approvals(self, run, *flags):
        self.ditto("run", "w.yaml", "--run-id", run, "-i", f"edition={run}", *flags, expect=4)

    def run_to_end(self, run, *flags, expect=0):
        self.run_to_approvals(run, *flags)
        for task in newsletter.APPROVALS:
            self.ditto("approve", run, task)
        self.ditto("resume", run, *flags, expect=expect)

    @contextmanager
    def answering(self, names, answer):
        """Changes the model's answer to the named calls."""
        usual = newsletter.answer_as_model
        self.model.answer = lambda asked: answer(asked) if newsletter.name_of(asked) in names else usual(asked)
        yield
        self.model.answer = usual

    def run_and_kill(self, run):
        """With one item of a fan-out in flight, and an agent that has edited its copy but not yet answered."""
        names, hanging = ("translate-de", "fix#3"), []

        def hang(asked):
            hanging.append(asked)
            self.model.closing.wait()
            return DROP

        def all_else_is_on_disk():
            tasks = json.loads(self.ditto("show", run, "--json"))["tasks"]
            return (tasks["probe"]["status"], tasks["translate"]["results"][0]["status"]) == ("failed", "completed")

        arguments = [self.program, "run", "w.yaml", "--run-id", run, "-i", f"edition={run}", "--log-level", "silent"]
        with self.answering(names, hang), subprocess.Popen(arguments, cwd=FOLDER, env=self.env) as runner:
            try:
                eventually(lambda: len(hanging) == len(names) and all_else_is_on_disk())
            finally:
                runner.kill()

    def look(self, command):
        text = self.ditto(*command.split(), "--json")
        printed = [json.loads(line) for line in text.splitlines()] if command.startswith("logs") else json.loads(text)
        return json.dumps({"command": command, "printed": printed}) + "\n"

    def save_runs(self, target):
        with self.fresh_project():
            self.run_to_end("completed")
            with self.answering(["translate-de"], lambda asked: Response({"error": {"message": "no"}}, status=400)):
                self.run_to_end("partial", expect=3)
            self.run_to_approvals("waiting")
            self.ditto("approve", "waiting", newsletter.APPROVALS[0])  # a decision that no runner has taken up
            self.run_and_kill("killed")

            left_out = shutil.ignore_patterns(".ditto", "ditto.yaml", "log")
            shutil.copytree(FOLDER, target / "project", ignore=left_out, dirs_exist_ok=True)
            shutil.copytree(FOLDER / ".ditto/runs", target / "runs")
            (target / "journal.sql").write_text(as_sql(FOLDER / ".ditto/journal.db"))
            (target / "printed.jsonl").write_text("".join(map(self.look, LOOKS)))

    def save_recording(self, target):
        with self.fresh_project():
            workflow = FOLDER / "w.yaml"
            workflow.write_text(newsletter.as_recorded(workflow.read_text()))
            self.run_to_end("recorded", "--record")
            shutil.copy(FOLDER / "w.recording.yaml", target)


def as_sql(path):
    with closing(sqlite3.connect(path)) as db:
        pragmas = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version")
        ]
        return "".join(f"{line}\n" for line in (*pragmas, *db.iterdump()))


def main(program, target):
    with Model() as model, Server(newsletter.answer_as_service) as service:
        model.answer = newsletter.answer_as_model
        maker = Maker(Path(program).absolute(), model, service)
        maker.save_runs(Path(target))
        maker.save_recording(Path(target))


if __name__ == "__main__":
    main(*sys.argv[1:])
