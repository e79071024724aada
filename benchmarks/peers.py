"""ditto, with its journal on, beside its peers. `WITHOUT=langgraph,crewai` leaves those out."""

import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass
from importlib.metadata import distributions

from benchmarks import chart
from benchmarks.harness import DITTO, HERE, ROUNDS, median

ENVIRONMENTS = HERE.parent / ".tools/peers"
RIVALS = HERE / "rivals"
TASK = ENVIRONMENTS / "go-task/bin/task"
USUAL_CAP = 8
WITHOUT = os.environ.get("WITHOUT", "").split(",")


@dataclass(frozen=True)
class Contestant:
    name: str
    colour: str
    command: tuple
    environment: str | None = None
    packages: tuple = ()
    rounds: int = min(ROUNDS, 5)


def _script(environment, file, *arguments):
    return ENVIRONMENTS / environment / "bin/python", RIVALS / file, "work.json", *arguments


OURS = Contestant("ditto", "#2f81f7", (*DITTO, "run", "workflow.yaml"), packages=("ditto-workflows",))
BARE = Contestant(
    "Bare script", "#9198a1", (sys.executable, RIVALS / "bare.py", "work.json"), packages=("trio", "httpx")
)
LANGGRAPH = Contestant(
    "LangGraph + SQLite",
    "#d9822b",
    _script("langgraph", "langgraph_graphs.py", "checkpoints"),
    "langgraph",
    ("langgraph", "langgraph-checkpoint-sqlite", "langchain-openai"),
)
SUBGRAPHS = Contestant(
    "LangGraph subgraphs, no checkpoints",
    "#e3b778",
    _script("langgraph", "langgraph_graphs.py", "subgraphs"),
    "langgraph",
    ("langgraph", "langchain-openai"),
)
CREWAI = Contestant("CrewAI", "#b36bc9", _script("crewai", "crewai_crews.py"), "crewai", ("crewai",), rounds=1)
GO_TASK = Contestant("go-task", "#2aa889", (TASK, "--silent", "--concurrency", USUAL_CAP), "go-task")
CONTESTANTS = (OURS, BARE, LANGGRAPH, SUBGRAPHS, CREWAI, GO_TASK)

FIGURES = {}  # by row, then by contestant


@dataclass
class Work:
    """Chains of prompts, each sent with the answer before it. A contestant prints every chain's last answer."""

    chains: list[list[str]]
    cap: int = USUAL_CAP
    fans_out: bool = False  # the chains are single steps, to be written as one mapped task
    command: tuple = ()  # run in place of each call


def _chains(delays):
    return [[f"wait {delay} step {c}.{s} " for s, delay in enumerate(chain)] for c, chain in enumerate(delays)]


def _workflow(work):
    if work.fans_out:
        kind = {"run": work.command} if work.command else {"prompt": "{{ item }}"}
        tasks = [{"id": "each", "for_each": [prompt for (prompt,) in work.chains]} | kind]
        answers = "{{ tasks.each.output | join(' ') }}"
    else:
        tasks, ends = [], []
        for c, chain in enumerate(work.chains):
            answer = ""
            for s, prompt in enumerate(chain):
                tasks.append({"id": f"c{c}s{s}", "prompt": prompt + answer})
                answer = f"{{{{ tasks.c{c}s{s}.output }}}}"
            ends.append(answer)
        answers = " ".join(ends)
    return {
        "concurrency": work.cap,
        "defaults": {"parallel": True},
        "tasks": [*tasks, {"id": "join", "value": answers}],
    }


def _taskfile(work):
    # Written out, since go-task takes the thousandth call of one task for a cycle.
    tasks = {f"t{n}": {"cmds": [" ".join(work.command)]} for n in range(len(work.chains))}
    return {"version": "3", "tasks": {"default": {"deps": list(tasks)}} | tasks}


def _attempt(bench, contestant, work):
    """One timed run, which counts only if it did exactly the work."""
    measure, output = bench.capture(*contestant.command, env=bench.clean_environment())
    counts = bench.take_counts()
    calls = 0 if work.command else sum(map(len, work.chains))
    assert output.split() == ["ok"] * len(work.chains), f"{contestant.name} printed {output[-500:]!r}"
    assert counts["calls"] == calls, (contestant.name, counts)
    assert counts["answers_passed_on"] == max(0, calls - len(work.chains)), (contestant.name, counts)
    assert counts["most_in_flight"] <= work.cap, (contestant.name, counts)
    return measure


def _race(bench, title, work, rivals, *, faster, within):
    """`faster` and `within` map a rival to the factor by which ditto must beat it, or may trail it."""
    entrants = [each for each in (OURS, BARE, *rivals) if each.environment not in WITHOUT]
    for each in entrants:
        if not os.path.exists(each.command[0]):
            sys.exit(f"{each.name} is not installed: use `make bench`, or set WITHOUT={each.environment}")
    bench.write("work.json", asdict(work) | {"url": bench.url})
    bench.write("workflow.yaml", _workflow(work))
    runs = defaultdict(list)
    for turn in range(OURS.rounds):
        for each in entrants:
            if turn < each.rounds:
                runs[each].append(_attempt(bench, each, work))
    figures = FIGURES[title] = {each: median(runs[each]) for each in entrants}

    print(f"     {title}:", "; ".join(f"{each.name} {figures[each]}" for each in entrants))
    ours = figures[OURS]
    for rival, theirs in figures.items():
        if rival in faster:
            speedup = theirs.seconds / ours.seconds
            bench.report(f"  faster than {rival.name}", speedup, faster[rival], "x", at_least=True)
        if rival in within:
            bench.report(f"  time against {rival.name}", ours.seconds / theirs.seconds, within[rival], "x")
        if rival is LANGGRAPH:
            bench.report(f"  peak memory against {rival.name}", 100 * ours.megabytes / theirs.megabytes, 60, "%")


def _cell(measure):
    return f"{measure.seconds:.2f} s, {measure.megabytes:.0f} MB"


def _versions(contestant):
    if contestant is GO_TASK:
        return subprocess.check_output([TASK, "--version"], text=True).strip()
    path = sys.path
    if contestant.environment:
        path = [str(each) for each in (ENVIRONMENTS / contestant.environment).glob("lib/python*/site-packages")]
    return ", ".join(
        f"{name} {next(iter(distributions(name=name, path=path))).version}" for name in contestant.packages
    )


def one_call(bench):
    _race(bench, "One call", Work(_chains([[0]])), (LANGGRAPH, CREWAI), faster={LANGGRAPH: 4}, within={BARE: 1.8})


def long_chain(bench):
    work = Work(_chains([[0] * 200]))
    _race(bench, "Chain of 200", work, (LANGGRAPH, CREWAI), faster={LANGGRAPH: 3}, within={BARE: 2.5})


def thousand_calls(bench):
    work = Work(_chains([[100]] * 1000), cap=100, fans_out=True)
    title = "1,000 calls of 100 ms, cap 100"
    _race(bench, title, work, (LANGGRAPH, CREWAI), faster={}, within={BARE: 1.1})


def uneven_chains(bench):
    work = Work(_chains([[1000 if step == chain % 6 else 50 for step in range(6)] for chain in range(8)]))
    title = "8 chains of 6, each slow at one step"
    _race(bench, title, work, (LANGGRAPH, SUBGRAPHS, CREWAI), faster={LANGGRAPH: 4}, within={BARE: 1.2})


def thousand_commands(bench):
    # With a path, since go-task would run a bare `echo` or `true` inside itself and start no process.
    work = Work(_chains([[0]] * 1000), fans_out=True, command=("/bin/echo", "ok"))
    bench.write("Taskfile.yml", _taskfile(work))
    _race(bench, "1,000 commands, cap 8", work, (GO_TASK,), faster={}, within={GO_TASK: 1.5})


ROWS = [one_call, long_chain, thousand_calls, uneven_chains, thousand_commands]


def summary(_bench):
    present = [each for each in CONTESTANTS if any(each in row for row in FIGURES.values())]
    print("\n| Work |", " | ".join(each.name for each in present), "|")
    print("|---" * (len(present) + 1) + "|")
    for title, row in FIGURES.items():
        print(f"| {title} |", " | ".join(_cell(row[each]) if each in row else "" for each in present), "|")
    print("| Versions |", " | ".join(map(_versions, present)), "|")
    print("| Rounds |", " | ".join(str(each.rounds) for each in present), "|\n", flush=True)
    # A partial run must not replace the published chart.
    if len(FIGURES) == len(ROWS) and len(present) == len(CONTESTANTS):
        groups = {
            title: [chart.Bar(each.name, each.colour, measure.seconds) for each, measure in row.items()]
            for title, row in FIGURES.items()
        }
        (HERE.parent / "docs/reference/speed.svg").write_text(chart.draw(groups))


BENCHMARKS = [*ROWS, summary]
