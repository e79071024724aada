"""How the journal stores events: large values once, tasks by an index, and older formats."""

import json
import random
import shutil
import sqlite3
import time
from contextlib import closing
from functools import partial

import pytest
from support.broken_runs import Break, Run
from support.project import REPOSITORY, eventually
from support.random_workflows import generate
from support.stored import text_of_chunks
from test_durability import RESULT, WORKFLOW, journal, respect_permissions

import ditto
from ditto.journal import large_values, migrations
from ditto.journal.ownership import owning
from ditto.journal.store import Journal
from ditto.views import detail

FORMAT_1 = REPOSITORY / "tests/data/journal-1.sql"


def prose(size, seed=0):
    rng = random.Random(seed)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(3000)]
    return "".join(word + rng.choice("          \n") for word in rng.choices(words, k=size // 4))[:size].strip()


DOCUMENTS = {
    "prose": lambda: prose(200_000),
    "one word": lambda: random.Random(0).randbytes(100_000).hex(),
    "numbered lines": lambda: "".join(f"This is line {n} of the document.\n" for n in range(5500)),
    "one line repeated": lambda: "The quick brown fox jumps over the lazy dog.\n" * 4500,
    "one letter": lambda: "x" * 200_000,
    "not ASCII": lambda: "".join(random.Random(0).choices("天地玄黄宇宙洪荒日月盈昃", k=67_000)),
}


@pytest.fixture
def echo(model):
    """A model that repeats the whole prompt, however long."""
    model.answer = lambda asked: f"re: {asked.prompt}"


def megabytes(*paths):
    return sum(path.stat().st_size for path in paths) / 1e6


def query(project, statement, *parameters):
    with journal(project) as db:
        return db.execute(statement, parameters).fetchall()


# Large values


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_document_is_stored_once_wherever_it_starts(kind):
    document, rng = DOCUMENTS[kind](), random.Random(1)
    with closing(sqlite3.connect(":memory:")) as db:
        db.create_function("task_in", 1, migrations.task_in)
        migrations.migrate(db, "test")
        for n in range(100):
            text = f"{prose(rng.randint(5, 80), n)} {document} {n}"
            value_hash = large_values.Writer(db, 1).store(json.dumps(text))
            assert large_values.read(db, 1, value_hash) == text
        assert len(db.serialize()) < len(json.dumps(document)) + 400_000


def ask_about_200_kb(project, model, prompts, *flags):
    project.write("document.txt", prose(200_000))
    model.answer = lambda asked: "fine"
    prompt = "Question {{ item }} {{ 'so ' * (item % 17) }}\n{{ read('document.txt') }}\nAnswer {{ item }}."
    task = {"id": "a", "for_each": list(range(prompts)), "prompt": prompt, "cache": True}
    assert project.run({"tasks": [task]}, *flags).output == ["fine"] * prompts
    assert project.show("a[7]")["rendered"]["prompt"] in model.prompts


def test_500_prompts_that_share_200_kb_take_under_5_mb(project, model):
    ask_about_200_kb(project, model, 500)
    assert megabytes(*(project / ".ditto").rglob("*")) < 5


def test_recorded_requests_share_their_prompts_chunks(project, model):
    ask_about_200_kb(project, model, 30, "--record")
    assert megabytes(*(project / ".ditto").rglob("*")) < 0.7


def test_500_commands_that_print_the_same_200_kb_take_under_5_mb(project):
    """They are not the last task, since report.json holds the run's output in full."""
    project.write("document.txt", document := prose(200_000))
    tasks = [{"id": "a", "for_each": "{{ range(500) }}", "run": "cat document.txt"}, {"id": "b", "value": 1}]
    project.write("w.yaml", {"tasks": tasks})
    assert project.spawn("run", "w.yaml", "--run-id", "r").wait(300).code == 0
    assert megabytes(*(project / ".ditto").rglob("*")) < 5
    assert project.show("a[250]")["output"] == document


def test_events_come_back_exactly_as_they_were_emitted(project, model, echo, inside):
    project.write("document.txt", document := prose(9000) + ' é 天 😀 " \\')
    tasks = [
        {"id": "ask", "prompt": "{{ read('document.txt') }}", "cache": True},
        {"id": "each", "for_each": "{{ range(900) }}", "value": "{{ item }}"},
        {"id": "print", "run": "cat document.txt; cat document.txt >&2"},
    ]
    team, emitted = ditto.Team({"tasks": tasks}), []
    team.store.subscribe(lambda event: emitted.append(json.dumps(event.as_json())))
    assert team.run().output == document
    assert [json.dumps(event.as_json()) for event in team.store.events()] == emitted
    assert query(project, "SELECT count(*) FROM events WHERE length(body) > 2500") == [(0,)]
    assert ditto.Team({"tasks": tasks[:1]}).run().output == f"re: {document}"
    assert len(model.requests) == 1


def test_a_resume_uses_large_rendered_forms_and_results(project, model, echo):
    project.write("document.txt", document := prose(9000))
    workflow = """
        tasks:
          - {id: ask, prompt: "{{ read('document.txt') }}", approval: true}
          - {id: act, run: cat, stdin: "{{ tasks.ask.output }}", approval: true}
    """
    assert project.run(workflow).code == 4
    for task, code in (("ask", 4), ("act", 0)):
        assert project.ditto("approve", "r", task).code == 0
        assert (done := project.resume()).code == code, done.err
    assert (done.output, len(model.requests)) == (f"re: {document}", 1)


@pytest.fixture
def held_prompt(project, model):
    """A run whose only large value is a prompt."""
    project.write("document.txt", document := prose(9000))
    model.answer = lambda asked: "fine"
    assert project.run("tasks: [{id: a, prompt: \"{{ read('document.txt') }}\", approval: true}]").code == 4
    return document


def test_a_prompt_can_be_loaded_after_its_journal_is_closed(project, held_prompt):
    with Journal(project / ".ditto") as opened:
        state = opened.view("r")
    assert state.tasks["a"].work.rendered["prompt"] == held_prompt


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM chunks WHERE id = 3",
        "UPDATE chunks SET content = CAST('other' AS BLOB) WHERE id = 3",
        "UPDATE chunks SET content = 'other' WHERE id = 3",
        "UPDATE large_values SET chunks = x'00'",
        "DELETE FROM large_values",
    ],
)
def test_a_damaged_prompt_is_reported_by_what_uses_it_and_by_nothing_else(project, held_prompt, damage):
    query(project, damage)
    assert project.show()["status"] == "blocked"
    assert project.ditto("approve", "r", "a").code == 0
    for refused in (project.ditto("show", "r", "a"), project.ditto("logs", "r"), project.resume()):
        assert refused.code in (1, 2) and "is damaged" in refused.err


def test_clean_frees_the_chunks_that_nothing_uses(project, model, echo):
    shared, own = prose(50_000), {run: prose(50_000, run) for run in ("r", "s")}
    for run, text in own.items():
        project.write("document.txt", shared + text)
        workflow = "tasks: [{id: a, prompt: \"{{ read('document.txt') }}\", cache: true}]"
        assert project.run(workflow, "--run-id", run).code == 0

    def kilobytes_after_cleaning(*arguments):
        assert project.ditto("clean", *arguments).code == 0
        return len(text_of_chunks(project / ".ditto/journal.db")) / 1000

    assert kilobytes_after_cleaning("s") > 150  # the cache still has its reply
    assert project.run(workflow, "--run-id", "t").output == f"re: {shared}{own['s']}"
    assert len(model.requests) == 2
    assert 100 < kilobytes_after_cleaning("t", "--cache") < 115
    assert project.show("a")["output"] == f"re: {shared}{own['r']}"
    assert kilobytes_after_cleaning("r") == 0


def test_large_values_that_format_2_stored_can_be_read(project, model):
    (project / ".ditto").mkdir()
    with journal(project) as db:
        db.executescript((REPOSITORY / "tests/data/journal-2.sql").read_text())
    prompt = " ".join(map(str, range(700)))
    shown = project.ditto("show", "large", "a", "--json").json
    assert (shown["rendered"]["prompt"], shown["output"]) == (prompt, f"re: {prompt}")
    cached = project.run({"tasks": [{"id": "a", "prompt": prompt, "cache": True}]}, "--run-id", "new")
    assert (cached.output, model.requests) == (f"re: {prompt}", [])


def test_the_cache_and_written_files_that_format_3_stored_can_be_read(project):
    (project / ".ditto").mkdir()
    with journal(project) as db:
        db.executescript((REPOSITORY / "tests/data/journal-3.sql").read_text())
    project.write("ditto.yaml", "model: lab/m\nproviders: {lab: {base_url: 'http://127.0.0.1:38471/v1'}}")
    project.write("out", "mine\n\ntwo")
    tasks = '{id: renamed, prompt: two, cache: true}, {id: b, value: "one\\n\\n{{ tasks.renamed.output }}", write: out}'
    assert (project.run(f"tasks: [{tasks}]", "--run-id", "new").code, project.read("out")) == (0, "mine\n\nre: two")


# One task


def assert_each_task_shows_as_in_the_whole_run(folder, run="r"):
    store = ditto.Team.from_run(run, state=folder / ".ditto").store
    state, events = store.state, store.events()
    for address in filter(None, state.tasks):
        alone, in_whole = (store.task(address), store.history_of(store.task(address))), (state.find(address), events)
        assert detail.task_as_json(*alone) == detail.task_as_json(*in_whole), address
        assert list(detail.task(*alone, 80)) == list(detail.task(*in_whole, 80)), address
        inside = [
            each for each in events if each.task == address or each.task.startswith((f"{address}[", f"{address}."))
        ]
        assert store.events(within=address) == inside
        assert store.events(inside[0].seq if inside else 1, within=address) == inside[1:]


@pytest.mark.parametrize("seed", range(8))
def test_a_task_of_a_random_run_shows_as_in_the_whole_run(tmp_path, seed):
    rng = random.Random(seed)
    with Run(generate(rng), tmp_path) as run:
        run.breaks = [Break("kill", "event", rng.randint(10, 40))]
        for arguments in (("run", "w.yaml", "--run-id", "r"), ("resume", "r")):
            run.go(*arguments)
            assert_each_task_shows_as_in_the_whole_run(tmp_path)
        run.finish(stays=lambda: False)
        assert_each_task_shows_as_in_the_whole_run(tmp_path)
        run.breaks = [Break("kill", "event", run.legs[-1].events[-1].seq + 3)]
        run.go("resume", "r", "--from", rng.choice(list(run.legs[-1].tasks)))
        assert_each_task_shows_as_in_the_whole_run(tmp_path)


def test_a_task_shows_as_in_the_whole_run_after_each_decision(project, model):
    workflow = """
        tasks:
          - id: first
            tasks:
              - {id: each, for_each: [a, b], prompt: "item {{ item }}", artifact: "{{ item }}.txt"}
              - {id: draft, prompt: "{{ tasks.each.output }}", approval: true}
          - {id: second, prompt: "{{ tasks.first.output }}", approval: true}
          - {id: last, value: "{{ tasks.first.output }} {{ tasks.second.output }}"}
    """
    project.run(workflow)
    for command in (
        "feedback r first.draft shorter",
        "resume r",
        "approve r first.draft",
        "resume r",
        "feedback r first.each[a] longer",  # reopens `first`, which `last` waits for
        "resume r",
        "reject r first.draft",
        "resume r",
        "resume r --from first.each[b]",
        "resume r --from first.draft",
        "stop r",
    ):
        assert (done := project.ditto(*command.split())).code != 2, done.err
        assert_each_task_shows_as_in_the_whole_run(project.folder)


def test_a_task_shows_as_in_the_whole_run_whatever_its_key(project, inside):
    keys = ["a", "a]", "a].b", "a].b[c", 'a", {', "a\\", "a\0b", "a\0c", "\ud800", "\udc00", "é", "😀", "%", "a.b"]
    inner = [{"id": "b", "for_each": ["c"], "value": 1}, {"id": "b2", "value": 2}]
    task = {"id": "t", "for_each": "{{ inputs.names }}", "key": "{{ item }}", "tasks": inner}
    team = ditto.Team({"inputs": {"names": {"type": "array"}}, "tasks": [task]})
    assert len(team.run({"names": keys}, run_id="r").output) == len(keys)
    assert_each_task_shows_as_in_the_whole_run(project.folder)


def test_showing_one_task_reads_no_other_item_and_not_the_run_s_output(project):
    project.run("tasks: [{id: first, value: 1}, {id: each, for_each: [a, b], value: '{{ item * 1500 }}'}]")
    commands = [("show", "r", "each[a]"), ("show", "r", "each[a]", "--json"), ("logs", "r", "each[a]", "--json")]
    before = [project.ditto(*command).out for command in commands]
    query(project, "UPDATE events SET body = '[' WHERE task IN ('each[b]', 'first')")
    query(project, "DELETE FROM chunks")
    assert all(before) and [project.ditto(*command).out for command in commands] == before
    assert "is damaged" in project.ditto("show", "r", "each").err


@pytest.mark.parametrize("command", ["show", "logs"])
def test_an_unknown_task_gets_a_hint_from_the_whole_run(project, model, command):
    project.run(WORKFLOW)
    refused = project.ditto(command, "r", "nestd.shell")
    assert refused.code == 2 and "did you mean 'nested.shell'" in refused.err


# Format 1


@pytest.fixture
def format_1(project, model):
    """WORKFLOW, run up to its approval as `r`."""
    project.write("w.yaml", WORKFLOW)
    (project / ".ditto").mkdir()
    with journal(project) as db:
        db.executescript(FORMAT_1.read_text())
        db.execute("PRAGMA journal_mode = WAL")


def version(project):
    return query(project, "PRAGMA user_version")[0][0]


def look(project, **options):
    commands = ("list --json", "show r --json", "show r each[a]", "show r last", "logs r --json", "logs r nested")
    printed = [project.ditto(*command.split(), **options).out for command in commands]
    assert all(printed)
    return printed


def test_only_a_runner_migrates_and_the_run_looks_the_same_after(project, format_1):
    before = look(project)
    assert project.ditto("clean", "--cache").code == 0
    assert version(project) == 1
    project.run("tasks: []", "--run-id", "other")
    project.ditto("clean", "other")
    assert (version(project), look(project)) == (migrations.VERSION, before)


def test_format_1_can_be_read_in_a_read_only_folder(project, format_1):
    before = look(project)
    for path in (project / ".ditto", project / ".ditto/journal.db"):
        path.chmod(0o555)
    assert look(project, setup=respect_permissions) == before
    refused = project.resume(setup=respect_permissions)
    assert refused.code == 2 and ".ditto" in refused.err


def test_format_1_is_not_migrated_under_an_older_runner(project, format_1):
    with owning(project / ".ditto", "r"):
        look(project)
        assert project.ditto("approve", "r", "nested.draft").code == 0
        refused = project.ditto("run", "w.yaml")
        assert refused.code == 2 and "an older ditto is using it to run r;" in refused.err
        assert version(project) == 1
    assert project.resume().output == RESULT


def test_a_damaged_run_does_not_stop_the_migration(project, format_1):
    query(project, "UPDATE events SET body = '[' WHERE seq = 5")
    assert project.run("tasks: [{id: a, value: 1}]", "--run-id", "other").output == 1
    assert "is damaged" in project.ditto("show", "r", "each").err


def test_kill_9_during_the_migration_loses_nothing(project, format_1):
    query(
        project,
        """WITH RECURSIVE copies(n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM copies WHERE n < 4000)
        INSERT INTO events SELECT n, seq, time, type, body FROM copies, events""",
    )
    project.write("other.yaml", "tasks: []")
    file, log, original = project / ".ditto/journal.db", project / ".ditto/journal.db-wal", project / "original.db"
    shutil.copy(file, original)
    old_events = partial(query, project, "SELECT run, seq, time, type, body FROM events WHERE run = 1 OR run >= 1000")
    before, shown, versions, rng = old_events(), project.show("each"), [], random.Random(0)
    for share in (0.01, 0.2, 0.5, 0.8, 1.1, 9):  # of the journal's size that the migration has written
        shutil.copy(original, file)
        running, size = project.spawn("run", "other.yaml"), share * megabytes(original)
        eventually(lambda: not running.is_running or size_if_any(log) > size)  # noqa: B023
        time.sleep(rng.random() * 0.01)
        running.end()
        assert project.show("each") == shown
        assert query(project, "PRAGMA integrity_check") == [("ok",)]
        versions.append(version(project))
        assert project.ditto("run", "other.yaml").code == 0
        assert old_events() == before
        assert query(project, "SELECT count(*) FROM events WHERE task IS NULL") == [(0,)]
    assert set(versions) == {1, migrations.VERSION}


def size_if_any(path):
    try:
        return megabytes(path)
    except FileNotFoundError:
        return 0
