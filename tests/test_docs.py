"""Runs the manual. A YAML block that starts with `# NAME` is that file, and a console block is a session."""

import json
import re
import runpy
import shlex
import subprocess

import pytest
from batches.setting import serving
from support.project import EXAMPLES, REPOSITORY
from support.servers import shell, working

from ditto.errors import Code
from ditto.kinds.registry import KINDS

PAGES = [REPOSITORY / "README.md", EXAMPLES / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
EXAMPLES_OF = {"string": "text", "integer": 1, "boolean": True, "array": []}


def name_of(page):
    return page.relative_to(REPOSITORY).as_posix()


def blocks(page, *languages):
    return [
        (language, text)
        for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text())
        if language in languages
    ]


def plausible(asked):
    if not (schema := json.loads(asked.prompt.partition("JSON Schema: ")[2] or "null")):
        answer = f"An answer of {len(asked.last)}."
        return f"<translation>{answer}</translation>" if "<translation>" in asked.prompt else answer
    return {
        name: rule["enum"][0] if "enum" in rule else EXAMPLES_OF[rule["type"]]
        for name, rule in schema["properties"].items()
    }


def run_session(project, text):
    for step in re.split(r"(?m)^\$ ", text)[1:]:
        line, *expected = step.splitlines()
        command, _, status = line.partition("   # exits ")
        if command.startswith("ditto "):
            done = project.ditto(*shlex.split(command)[1:])
            code, said = done.code, done.err + done.out
        else:
            identity = {
                f"GIT_{who}_{what}": "t@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
            }
            done = subprocess.run(
                ["bash", "-c", command], cwd=project.folder, env=project.env | identity, capture_output=True, text=True
            )
            code, said = done.returncode, done.stderr + done.stdout
        assert code == int(status or 0), f"{command}\n{said}"
        assert [each for each in expected if each != "..." and each not in said] == [], f"{command}\n{said}"


@pytest.fixture
def batch_api(project):
    with serving("responses", project):
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "yaml", "console", "python")], ids=name_of)
def test_the_examples_work(project, model, inside, page, request):
    model.answer = plausible
    if page.name == "batches.md":
        request.getfixturevalue("batch_api")
    if page.name == "verified.md":
        fix = shell("sed -i 's/[*] percent/* (100 - percent)/' prices/__init__.py")
        model.answer = working([fix], say="Subtract the discount from the price")
    for language, text in blocks(page, "yaml", "console", "python"):
        if language == "console":
            run_session(project, text)
        elif language == "python":
            exec(text, {})
        elif not re.search(r"(?m)^(jobs|repos):", text):  # the live tests give those to actionlint and pre-commit
            named = re.match(r"# (\S+\.yaml)\n", text)
            name = named[1] if named else "unnamed.yaml" if re.search(r"(?m)^tasks:", text) else "ditto.yaml"
            path = project.write(f"settings/{name}" if name == "ditto.yaml" else name, text)
            checked = project.ditto("validate", path)
            assert checked.code == (2 if name == "mistaken.yaml" else 0), checked.err


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(REPOSITORY / "docs/write_reference.py"))["reference"]()
    assert (REPOSITORY / "docs/reference/keys.md").read_text() == written, "run `make docs`"


def test_every_failure_code_is_explained():
    assert [code for code in Code if f"`{code}`" not in (REPOSITORY / "docs/reference/results.md").read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text())):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor


def test_troubleshooting_and_the_variables_quote_what_is_in_the_source():
    source = "".join(path.read_text() for path in (REPOSITORY / "ditto").rglob("*.py"))
    messages = re.findall(r"(?m)^### `(.*)`$", (REPOSITORY / "docs/troubleshooting.md").read_text())
    assert messages and [each for each in messages if each not in source] == []
    variables = (REPOSITORY / "docs/reference/environment.md").read_text()
    assert [each for each in re.findall(r"\bDITTO_[A-Z_]+", source) if each not in variables] == []


def test_the_indexes_name_every_page_and_example():
    def linked_from(*pages):
        links = ((page, name) for page in pages for name in re.findall(r"\]\(([^)#]+)", page.read_text()))
        return {(page.parent / name).resolve() for page, name in links}

    indexes = [REPOSITORY / "README.md", REPOSITORY / "docs/reference/README.md"]
    assert set(PAGES) - {indexes[0]} - linked_from(*indexes) == set()
    workflows = {path for path in EXAMPLES.rglob("*.yaml") if "\ntasks:" in path.read_text()}
    assert workflows - linked_from(EXAMPLES / "README.md") == set()


def test_the_architecture_page_names_every_folder_and_no_missing_file():
    source, page = REPOSITORY / "ditto", (REPOSITORY / "docs/architecture.md").read_text()
    paths = set(re.findall(r"`([a-z_]+/[a-z_./]*|[a-z_]+\.py)`", page))
    assert [path for path in paths if not (source / path).exists() and not (REPOSITORY / path).exists()] == []
    assert {f"{module.parent.name}/" for module in source.glob("*/__init__.py")} <= paths


def test_the_manual_has_a_row_for_every_kind():
    page = (REPOSITORY / "docs/guides/workflows.md").read_text()
    assert [kind.keyword for kind in KINDS if f"| `{kind.keyword}" not in page] == []
