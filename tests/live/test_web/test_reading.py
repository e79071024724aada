"""Reading an answer: Markdown, data, colours and long text."""

import pytest
from live.test_web.driving import expect_accessible, exported, look_with, press, region, turn_to
from playwright.sync_api import expect

pytestmark = pytest.mark.live

NOTES = """# Notes

Sync is **faster**; see [the guide](https://example.test/guide).

| Plan | Price |
|---|---|
| Team | 12 |

مرحبا بالعالم!

<b>raw</b> ![logo](http://example.test/x.png) [run](javascript:alert(1)) [local](api/runs)
"""


@pytest.mark.parametrize(("where", "theme"), [("served", "light"), ("exported", "dark")])
def test_markdown_is_drawn_and_can_be_copied(project, model, server, page, where, theme):
    model.script(NOTES)
    project.run("agents: {a: {role: Writer}}\ntasks: [{id: notes, agent: a, prompt: Write.}]")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    look_with(page, theme)
    page.goto(f"{server.url if where == 'served' else exported(project).as_uri()}#run=r&task=notes")
    output = region(page, "Output")
    expect(output.locator("h4, strong, td")).to_have_text(["Notes", "faster", "Team", "12"])
    expect(output.get_by_role("link")).to_have_text(["the guide"])
    expect(output.locator("img, b")).to_have_count(0)
    expect(output).to_contain_text("<b>raw</b>")
    gap_on_the_right = """line => {
        const text = document.createRange();
        text.selectNodeContents(line);
        return line.getBoundingClientRect().right - text.getBoundingClientRect().right;
    }"""
    assert output.get_by_text("مرحبا").evaluate(gap_on_the_right) < 1
    press(page, "Copy the output")
    expect(output).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").strip() == NOTES.strip()
    press(page, "Show the output as plain text")
    expect(output).to_contain_text("**faster**")
    press(page, "Show the output as plain text")
    for view in ("board", "timeline", "agents", "graph", "results"):
        turn_to(page, view)
        expect_accessible(page)
    expect(page.locator(".report h4")).to_have_text("Notes")


@pytest.mark.parametrize("where", ["served", "exported"])
def test_a_long_answer_is_whole_or_says_that_it_is_cut(project, server, page, where):
    project.write("long.txt", text := "word " * 30_000 + "end")
    project.run("tasks: [{id: long, value: \"{{ read('long.txt') }}\"}]")
    page.goto(f"{server.url if where == 'served' else exported(project).as_uri()}#run=r&task=long")
    with page.expect_download() as download:
        press(page, "Download the output")
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("long.txt", text)
    if where == "served":
        expect(region(page, "Output")).to_contain_text("Not shown: 50,003 more characters")
        press(page, "Show all")
    expect(region(page, "Output")).to_contain_text("word end")
    assert region(page, "Output").bounding_box()["height"] < 500
    press(page, "Expand the output")
    assert region(page, "Output").bounding_box()["height"] > 5000


def test_data_folds_and_colours_are_drawn(project, server, page):
    project.run(r"""
        tasks:
          - {id: data, value: {rows: "{{ range(100, 150) | list }}"}}
          - {id: test, run: [printf, '\033[1;31mFAIL\033[0m\033[K \033[38;5;46mok\033[8;39m seen']}
    """)
    page.goto(f"{server.url}#run=r&task=data")
    last = region(page, "Output").get_by_text("149")
    expect(last).to_be_hidden()
    region(page, "Output").get_by_text("[50]").click()
    expect(last).to_be_visible()
    page.goto(f"{server.url}#run=r&task=test")
    expect(region(page, "Output").locator("pre")).to_have_text("FAIL ok seen")
    styles = region(page, "Output").locator("pre span").evaluate_all("spans => spans.map(span => span.style.color)")
    assert styles == ["var(--red)", "", "var(--green)", ""]
