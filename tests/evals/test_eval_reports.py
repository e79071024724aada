"""An eval's report as text, Markdown and JUnit XML."""

import re

from junitparser import JUnitXml
from markdown_it import MarkdownIt

HOSTILE = "<img src=x>|[a](http://x.y)\n::error::@all\x1b[2J`"


def test_the_text_report(sorting):
    sorting.add("require: failed == 0")
    text = re.sub(r"\d+ms \(p95 \d+ms\)|[\d.]+m?s \(p95 [\d.]+m?s\)", "…", sorting.run().out)
    assert text.splitlines()[:24] == [
        "Scores, with 95% intervals",
        "  Variant  right                     Failed  Cost     Latency",
        "  small    50.0% (18.8% to 81.2%)    0       unknown  …",
        "  large    100.0% (61.0% to 100.0%)  0       unknown  …",
        "",
        "Against small, with 95% intervals",
        "  Variant  Score  Difference                Better  Worse  Verdict",
        "  large    right  +50.0% (-8.6% to +81.2%)  3       0      no clear difference",
        "",
        "Cases where large differs on right",
        "  Case  Change  small              large",
        *(f'  c{n}    0 → 1   {{"intent": "cat"}}  {{"intent": "dog"}}' for n in (1, 3, 5)),
        "",
        "3 wrong cases (variant small)",
        "  Case  Input      Expected  Answer",
        *(f"  c{n}    message {n}  dog       cat" for n in (1, 3, 5)),
        "",
        "Expected and actual answers (variant small)",
        "  expected ↓ got →  cat  dog",
        "  cat               3    ·",
    ]
    assert text.endswith("✓ small: failed == 0\n✓ large: failed == 0\n✓ w.eval passed: 6 cases\n")


def test_cases_and_answers_stay_text(sorting):
    project = sorting.project
    project.write("cases.json", [{"id": "<b>|@me", "text": "message 1", "intent": HOSTILE[:30]}])
    sorting.edit("cases.csv", "cases.json")
    sorting.edit("  small:", "  <i>small:")
    sorting.model.answer = lambda asked: {"intent": HOSTILE[:30] if asked.json["model"] == "large" else HOSTILE}
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project / "summary.md")}
    done = sorting.run("--format", "markdown", "--junit", "out.xml", "--run-id", "r", env=env)
    page = MarkdownIt("commonmark").enable("table").render(done.out)
    assert set(re.findall(r"<(\w+)", page)) == {
        "h3",
        "p",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "details",
        "summary",
    }
    assert "<td>&lt;b&gt;|@\u200bme</td>" in page
    assert "| large | 100.0% (20.7% to 100.0%) | 0 |" in done.out
    assert project.read("summary.md") == done.out == project.ditto("show", "r", "--format", "markdown").out
    assert "\x1b" not in project.ditto("show", "r").out
    [failed] = [case for suite in JUnitXml.fromfile(str(project / "out.xml")) for case in suite if not case.is_passed]
    assert (failed.classname, failed.name) == ("w.eval: variant <i>small", "<b>|@me")
    assert "<img src=x>" in failed.system_out


def test_junit_has_the_checks_and_every_case(sorting):
    sorting.add("require: scores.right.mean > 0.9")
    assert sorting.run("--junit", "out.xml").code == 1
    suites = JUnitXml.fromfile(str(sorting.project / "out.xml"))
    found = [(suite.name, suite.tests, suite.failures) for suite in suites]
    assert found == [("w.eval: checks", 2, 1), ("w.eval: variant small", 6, 3), ("w.eval: variant large", 6, 0)]


def test_markdown_fits_in_a_comment(sorting):
    sorting.write_cases(24)
    sorting.model.answer = lambda asked: {"intent": sorting.sort(asked)["intent"] + "!" * 200}
    sorting.edit("output.intent == case.intent", "case.intent in output.intent")
    sorting.add("\n".join(f"  s{n}: case.intent in output.intent" for n in range(8)))
    text = sorting.run("--format", "markdown").out
    assert 40_000 < len(text) < 65_536
    assert "2 more got better" in text
    assert "The rest is too long for a comment" in text
