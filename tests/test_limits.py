"""Input past a limit is refused by name, and running out of memory is explained."""

import resource

import pytest
from support.servers import Response, Say

from ditto import limits

TOO_MUCH = {
    "a.csv": ("a\n" + "1\n" * 100, "the limit of 100 rows"),
    "b.csv": ("a,b,c,d,e,f\n" + "1,2,3,4,5,6\n" * 50, "the limit of 300 cells"),
    "a.json": (str([[]] * 100), "the limit of 100 lists and mappings"),
    "b.json": (str([1] * 301), "the limit of 300 values"),
    "a.jsonl": ('{"a": 1}\n' * 101, "the limit of 100 lists and mappings"),
    "a.yaml": ("- !!str a\n" * 1000, "the limit of 1,000 keys and values"),
    "c.json": (" " * limits.MIB + "1", "the limit of 1 MiB for a file of text or data"),
}


def lower_limits():
    limits.ROWS, limits.VALUES, limits.YAML_NODES = 100, 300, 1000
    limits.TEXT_BYTES = limits.OUTPUT_BYTES = limits.MIB


def load(project, name, text):
    project.write(name, text.encode())
    return project.run({"tasks": [{"id": "a", "value": f"{{{{ load('{name}') | length }}}}"}]}, setup=lower_limits)


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_data_file_past_a_limit_is_refused_by_name(project, name):
    text, limit = TOO_MUCH[name]
    [failure] = load(project, name, text).json["failures"]
    assert failure["message"].startswith(name) and limit in failure["message"]


def test_a_table_at_the_limits_is_loaded(project):
    assert load(project, "a.csv", "a,b,c\n" + "x,y,z\n" * 99).output == 99


def test_punctuation_inside_json_text_is_not_counted(project):
    assert load(project, "a.json", '["' + '[{,\\"' * 400 + '", "\\\\", "[["]').output == 3


def test_stdout_and_stderr_share_one_limit(project):
    command = "head -c 600000 /dev/zero; head -c 600000 /dev/zero >&2"
    [failure] = project.run({"tasks": [{"id": "a", "run": command}]}, setup=lower_limits).json["failures"]
    assert "limit of 1 MiB; send large output to a file" in failure["message"]


def test_a_large_http_reply_is_refused(project, web):
    web.answer = lambda asked: Response("x" * (limits.MIB + 1))
    done = project.run({"tasks": [{"id": "a", "http": {"url": web.url}}]}, setup=lower_limits)
    assert done.failures == {"a": "LIMIT_EXCEEDED"}


def cap_memory():
    with open("/proc/self/status") as status:
        used = next(int(line.split()[1]) for line in status if line.startswith("VmData")) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (used + 100 * limits.MIB,) * 2)


@pytest.mark.parametrize("task", [{"value": "{{ ('🙂' * 30000000) | length }}"}, {"run": "head -c 16000000 /dev/zero"}])
def test_running_out_of_memory_is_explained_and_finished_work_is_kept(project, task):
    tasks = [{"id": "first", "run": "echo first >> log"}, {"id": "large", **task}]
    project.write("w.yaml", f"tasks: {tasks}\noutput: done")
    done = project.ditto("run", "w.yaml", "--run-id", "r", setup=cap_memory)
    assert done.code == 1 and "out of memory" in done.err
    assert project.ditto("resume", "r").out == "done\n" and project.lines("log") == ["first"]


def test_only_the_part_of_a_file_that_a_model_sees_is_stored(project, model):
    project.write("long.txt", "line\n" * 10_000 + "never shown " * 1000)
    model.answer = lambda asked: (
        asked.last if len(asked.messages) > 1 else Say(calls=[("read_file", {"path": "long.txt"})])
    )
    done = project.run("{agents: {r: {tools: [read_file]}}, tasks: [{id: a, agent: r, prompt: go}]}")
    assert done.output.endswith("[Cut after 10,000 lines, at 50,000 of 62,000 characters.]")
    assert "never shown" not in project.ditto("logs", "r", "--json").out
