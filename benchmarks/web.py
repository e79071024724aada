"""The web page, in the Chromium on PATH."""

import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager

import httpx

import ditto
from benchmarks.harness import DITTO, ROUNDS

# Notes when each task is first painted as completed, on the clock that the journal uses.
_NOTE_COMPLETIONS = """
window.seen = {};
new MutationObserver(() => {
  for (const { dataset } of document.querySelectorAll('[data-task][data-status="completed"]')) {
    requestAnimationFrame(() => setTimeout(() => (seen[dataset.task] ??= Date.now() / 1000)));
  }
}).observe(document, { subtree: true, childList: true, attributes: true });
"""
_READY_TO_DECIDE = """address => document.querySelector('.review h2')?.textContent === address
  && !document.querySelector('[aria-disabled="true"]')"""


@contextmanager
def _browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def _ui(bench):
    options = {"cwd": bench.folder, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*DITTO, "ui", "--no-open"], **options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def _items(count, prompt):
    return {"id": "items", "for_each": f"{{{{ range({count}) }}}}", "prompt": prompt}


def _time_to_open(bench, what, tasks, last):
    """From asking a new server for the page until the graph is drawn, and a click on it has shown a task."""
    bench.once(*DITTO, "run", bench.write("w.yaml", {"tasks": tasks}), "--run-id", "r")
    times = []
    with _browser() as browser:
        for _ in range(ROUNDS):
            with _ui(bench) as url, browser.new_page() as page:
                began = time.perf_counter()
                page.goto(f"{url}#run=r")
                page.wait_for_function(f"() => document.querySelector('[data-task={last}]')").dispatch_event("click")
                page.wait_for_function("() => document.querySelector('.panel .facts')")
                times.append(time.perf_counter() - began)
    bench.report(f"the page of {what} is usable", statistics.median(times), 2, " s", f"slowest {max(times):.2f} s")


def web_ten_thousand_items(bench):
    _time_to_open(bench, "10,000 items", [_items(10_000, "{{ item }}")], "items")


def web_five_hundred_tasks(bench):
    def above(n):
        return [f"t{n // 20 * 20 - 20 + n * step % 20}" for step in (1, 7) if n >= 20]

    tasks = [{"id": f"t{n}", "prompt": "hi", "parallel": True, "dependencies": [*{*above(n)}]} for n in range(500)]
    _time_to_open(bench, "500 tasks", tasks, "t499")


def web_table(bench):
    bench.write("items.csv", "id,name\n" + "".join(f"k{n},company {n}x\n" for n in range(100_000)))
    items = {"id": "items", "for_each": "{{ load('items.csv') }}", "value": {"number": "{{ index }}"}}
    bench.once(*DITTO, "run", bench.write("w.yaml", {"tasks": [items]}), "--run-id", "r")
    with _browser() as browser, _ui(bench) as url, browser.new_page() as page:

        def until_first(key, act, *arguments):
            began = time.perf_counter()
            act(*arguments)
            page.wait_for_function("key => document.querySelector('tbody th')?.textContent === key", arg=key)
            return time.perf_counter() - began

        page.set_default_timeout(120_000)
        opening = until_first("k0", page.goto, f"{url}#run=r&view=items")
        search = page.get_by_label("Search keys and content")
        searches = [until_first(f"k{n}", search.fill, f"{n}x") for n in range(77_000, 77_000 + ROUNDS)]
        until_first("k0", search.fill, "")
        sorting = until_first("k99999", page.goto, f"{url}#run=r&view=items&sort=-answer.number")
    bench.report("a search of 100,000 items shows", statistics.median(searches), 0.5, " s")
    bench.report("100,000 items are sorted", sorting, 1, " s", f"a new server first opens them in {opening:.1f} s")


def web_review(bench):
    workflow = bench.write("w.yaml", {"tasks": [_items(60, "{{ item }}") | {"approval": True}]})
    bench.once(*DITTO, "run", workflow, "--run-id", "r", status=4)
    times = []
    with _browser() as browser, _ui(bench) as url, browser.new_page() as page:
        page.goto(f"{url}#run=r&view=review")
        for item in range(60):
            began = time.perf_counter()
            page.wait_for_function(_READY_TO_DECIDE, arg=f"items[{item}]")
            times.append(time.perf_counter() - began)
            page.keyboard.press("a")
    note = f"slowest {max(times[1:]):.2f} s"
    bench.report("the next of 60 answers is ready after a key", statistics.median(times[1:]), 0.2, " s", note)


def web_decision(bench):
    """In a run that has no runner, and then in one whose runner waits."""
    bench.write("items.csv", "id\n" + "".join(f"k{n}\n" for n in range(100_000)))
    items = {"id": "items", "for_each": "{{ load('items.csv') }}", "value": "{{ index }}", "approval": True}
    bench.once(*DITTO, "run", bench.write("w.yaml", {"tasks": [items]}), "--run-id", "r", status=4)
    with _ui(bench) as url, httpx.Client(base_url=f"{url}api/runs/", trust_env=False, timeout=300) as http:

        def time_approvals(when):
            times = []
            for row in http.get("r/tasks", params={"status": "awaiting_approval", "limit": 10}).json()["tasks"]:
                began = time.perf_counter()
                http.post("r/approve", json={"task": row["address"], "subject": row["subject"]}).raise_for_status()
                times.append(time.perf_counter() - began)
            what = f"a decision is recorded among 100,000 items, {when}"
            bench.report(what, statistics.median(times), 0.5, " s", f"slowest {max(times):.2f} s")

        time_approvals("with no runner")
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*DITTO, "resume", "r", "--wait"], cwd=bench.folder, **quiet) as runner:
            try:
                while runner.poll() is None and http.get("r").json()["counts"].get("completed") != 10:
                    time.sleep(1)
                time_approvals("with a runner")
            finally:
                runner.kill()


def web_change_shows(bench):
    steps = [{"id": f"t{n}", "prompt": f"wait {150 + n * 37 % 300}", "context": []} for n in range(30)]
    workflow = bench.write("w.yaml", {"tasks": [_items(10_000, "{{ item }}"), *steps]})
    with _browser() as browser, _ui(bench) as url, browser.new_page() as page:
        page.add_init_script(_NOTE_COMPLETIONS)
        page.goto(f"{url}#run=r")
        bench.once(*DITTO, "run", workflow, "--run-id", "r")
        page.wait_for_function("() => seen.t29")
        seen = page.evaluate("seen")
    tasks = ditto.Team.from_run("r", state=bench.folder / ".ditto").store.state.tasks
    delays = [when - tasks[address].result.ended for address, when in seen.items()]
    note = f"the slowest of {len(delays)}; median {statistics.median(delays):.2f} s"
    bench.report("a change shows, in a run of 10,000 items", max(delays), 0.5, " s", note)


def web_slows_a_run(bench):
    workflow = bench.write("w.yaml", {"concurrency": 50, "tasks": [_items(2000, "wait 100 {{ item }}")]})
    alone, watched = [], []
    with _browser() as browser:
        for number in range(ROUNDS):
            alone.append(bench.once(*DITTO, "run", workflow).seconds)
            with _ui(bench) as url, browser.new_page() as page:
                page.goto(f"{url}#run=watched{number}&task=items")
                page.get_by_text("there is no run").wait_for()
                watched.append(bench.once(*DITTO, "run", workflow, "--run-id", f"watched{number}").seconds)
                page.locator(".standing").get_by_text("completed").wait_for()
    slowing = 100 * (statistics.median(watched) / statistics.median(alone) - 1)
    note = f"{min(watched):.2f} to {max(watched):.2f} s, and alone {min(alone):.2f} to {max(alone):.2f} s"
    bench.report("an open page slows 2,000 calls of 100 ms, cap 50", slowing, 5, "%", note)


BENCHMARKS = [
    web_ten_thousand_items,
    web_five_hundred_tasks,
    web_table,
    web_review,
    web_decision,
    web_change_shows,
    web_slows_a_run,
]
