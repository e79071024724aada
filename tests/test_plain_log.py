"""What a run says on stderr where that is no terminal."""

from ditto.views import lines

MANY = {"tasks": [{"id": "each", "for_each": "{{ range(300) }}", "tasks": [{"id": "step", "value": "{{ item }}"}]}]}


def test_a_fan_out_is_summed_up_in_a_few_lines(project):
    said = project.run(MANY).err.splitlines()
    assert [line.split()[:2] for line in said[1:3]] == [["started", "each"], ["completed", "each"]]
    assert said[2].endswith(", 300 of 300 items done") and len(said) < 7


def test_verbose_gives_a_line_for_each_item(project):
    said = project.run(MANY, "--log-level", "verbose").err
    assert all(f"completed  each[{n}].step " in said for n in range(300)) and "Report:" in said


def test_the_first_failures_are_shown_and_all_are_counted(project):
    task = {"id": "each", "for_each": "{{ range(100) }}", "on_failure": "continue", "value": "{{ 1 // (item % 2) }}"}
    said = project.run({"tasks": [task]}).err
    assert said.count("failed     each[") == 10 and said.count("`ditto logs` has them all") == 1
    assert "50 of 100 items done, 50 failed" in said
    assert project.ditto("logs", "r").out.count("failed     each[") == 50


def count_often():
    lines._PROGRESS_SECONDS = 0.2


def test_a_long_fan_out_reports_its_progress_now_and_then(project):
    task = {"id": "each", "for_each": "{{ range(20) }}", "concurrency": 1, "run": "sleep 0.03"}
    done = project.run({"tasks": [task]}, setup=count_often)
    counts = [int(line.split()[2]) for line in done.err.splitlines() if line.startswith("progress   each")]
    assert counts and counts == sorted(counts) and counts[-1] <= 20
