"""Ten times the size may cost at most twelve times the CPU time. Start-up is taken off both times."""

import json
import shutil

from benchmarks import long_answers
from benchmarks.harness import DITTO

MOST = 12


def _compare(bench, what, size, workflow_of, expected, times=10):
    """`workflow_of` writes any files that a size needs. `expected` gives the output that its run must have."""

    def cpu(size, rounds):
        bench.write("w.yaml", workflow_of(size))
        return sum(_run(bench, expected(size)) for _ in range(rounds)) / rounds

    larger = round(times * size)
    least, small, large = cpu(1, 2), cpu(size, 2), cpu(larger, 1)
    note = f"{small:.2f} s for {size:,}, {large:.2f} s for {larger:,}, and {least:.2f} s for one"
    bench.report(f"CPU time of ten times the {what}", (large - least) / (small - least), MOST, " times", note)


def _run(bench, expected):
    for folder in (".ditto", "out"):
        shutil.rmtree(bench.folder / folder, ignore_errors=True)
    measured, output = bench.capture(*DITTO, "run", "w.yaml")
    assert json.loads(output) == expected, output[:200]
    return measured.cpu


def _each(size, value, *earlier):
    """A fan-out whose items must each give their own number."""
    task = {"id": "each", "for_each": f"{{{{ range({size}) }}}}", "value": value}
    return {"concurrency": 64, "tasks": [*earlier, task], "output": "{{ tasks.each.output | map('int') | sum }}"}


def _total(size):
    return sum(range(size))


def items(bench):
    _compare(bench, "items", 2000, lambda size: _each(size, "{{ item }}"), _total)


def results_in_items(bench):
    def workflow(size):
        first = {"id": "first", "for_each": f"{{{{ range({size}) }}}}", "value": "{{ item }}"}
        value = "{{ [tasks.first.results[item].output, tasks.first.table[item].output] | max }}"
        return _each(size, value, first)

    _compare(bench, "items that look in another task's `results` and `table`", 600, workflow, _total)


def files_in_items(bench):
    def loading(size):
        bench.write("table.csv", "number,text\n" + "".join(f"{n},{'word ' * 40}\n" for n in range(size)))
        return _each(size, "{{ load('table.csv')[item].number }}")

    def reading(size):
        bench.write("lines.txt", "".join(f"{n:<199}\n" for n in range(size)))
        return _each(size, "{{ read('lines.txt')[200 * item : 200 * item + 9] }}")

    def listing(size):
        for n in range(size):
            bench.write(f"pages-{size}/{n:05}.md", "text")
        return _each(size, f"{{{{ files('pages-{size}/*.md')[item].stem }}}}")

    for function, workflow in (("load", loading), ("read", reading), ("files", listing)):
        _compare(bench, f"items that call {function}()", 1000, workflow, _total)


def turns(bench):
    """Each request holds all the turns before it, so ten times the text is sent in about three times the turns."""

    def workflow(size):
        agents = {"reader": {"tools": ["read_file"], "max_iterations": size + 2}}
        task = {"id": "ask", "agent": "reader", "prompt": f"turns {size}"}
        return {"agents": agents, "tasks": [task], "output": "{{ tasks.ask.output | length }}"}

    bench.write("note.txt", "word " * 200)
    with long_answers.serving(bench):
        _compare(bench, "text that an agent's turns send", 120, workflow, lambda size: len("done"), times=10**0.5)


def deltas(bench):
    def workflow(size):
        return {"tasks": [{"id": "ask", "prompt": f"deltas {size}"}], "output": "{{ tasks.ask.output | wordcount }}"}

    with long_answers.serving(bench):
        _compare(bench, "pieces in a streamed reply", 20_000, workflow, lambda size: size)


def merges(bench):
    def workflow(size):
        bench.write("new.csv", "id,text\n" + "".join(f"r{n},{'word ' * 10}\n" for n in range(size)))
        task = {"id": "save", "value": "{{ load('new.csv') }}", "write": {"path": "out/all.csv", "merge": "id"}}
        return {"tasks": [task], "output": "{{ load('out/all.csv') | length }}"}

    _compare(bench, "rows in one merge", 4000, workflow, lambda size: size)


BENCHMARKS = (items, results_in_items, files_in_items, merges, turns, deltas)
