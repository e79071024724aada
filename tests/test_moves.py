"""Edits and replies follow a page that is renamed, and files that a workflow has stopped writing are orphans."""

import os
import shutil

import pytest
from support.servers import Say

TRANSLATE = """
    tasks:
      - id: translate
        for_each: {page: "{{ files('docs/*') }}", lang: [de, ja]}
        prompt: "{{ item.lang }}\\n{{ item.page.text }}"
        write: "i18n/{{ item.lang }}/{{ item.page.name }}"
        cache: true
"""


def page(topic):
    return "".join(f"{topic} line {number}\n" for number in range(6))


def translated(text, lang="de"):
    return "".join(f"{lang}: {line}\n" for line in text.splitlines())


def corrected(text):
    return translated(text).replace("line 0", "mine")


def translator(asked):
    lang, _, text = asked.prompt.partition("\n")
    return Say("", "content_filter") if "forbidden" in text else translated(text, lang)


@pytest.fixture(params=["state folder", "recording"])
def build(request, project, model, run):
    """Has translated the pages b and c, with b corrected by hand, and keeps its records in only one place."""

    def build(*flags):
        if request.param == "recording":
            shutil.rmtree(project / ".ditto", ignore_errors=True)
            flags = (*flags, "--record")
        before = len(model.requests)
        done = run(*flags)
        done.asked = len(model.requests) - before
        return done

    model.answer = translator
    project.write("w.yaml", TRANSLATE)
    for name in "bc":
        project.write(f"docs/{name}", page(name))
    build()
    project.write("i18n/de/b", corrected(page("b")))
    return build


def move(project, old, new, folders=("docs", "i18n/de", "i18n/ja")):
    for folder in folders:
        (project / folder / old).rename(project / folder / new)


@pytest.mark.parametrize("first", [None, "forbidden"])
def test_a_moved_file_is_merged_when_its_page_is_edited_too(project, build, first):
    move(project, "b", "new")
    if first:
        project.write("docs/new", first)
        assert build("--on-failure", "continue").code == 3
    project.write("docs/new", text := page("b") + "more\n")
    assert (build().json["files"], project.read("i18n/de/new")) == ({"i18n/de/new": "merged"}, corrected(text))
    assert project.read("i18n/ja/new") == translated(text, "ja")


def test_a_moved_file_that_clashes_goes_on_clashing(project, build):
    move(project, "b", "new")
    project.edit("line 0", "changed", "docs/new")
    for _ in range(2):
        assert list(build().failures.values()) == ["WRITE_CONFLICT"]
    assert project.read("i18n/de/new") == corrected(page("b"))


def test_edits_survive_a_renamed_output_folder(project, build):
    project.write("i18n/de/c", "all mine\n")
    (project / "i18n").rename(project / "locales")
    project.edit("i18n", "locales")
    assert build().json["files"] == {"locales/de/b": "kept", "locales/de/c": "kept"}
    assert (project.read("locales/de/b"), project.read("locales/de/c")) == (corrected(page("b")), "all mine\n")


@pytest.mark.parametrize("folders", [["docs"], ["docs", "i18n/de", "i18n/ja"]], ids=["pages", "both"])
@pytest.mark.parametrize("new", ["a", "z", "c"])
def test_a_reused_name_costs_nothing_and_each_edit_stays_with_its_page(project, build, folders, new):
    project.write("i18n/de/c", corrected(page("c")))
    for names in (("b", "aside"), ("c", "b"), ("aside", new)):
        move(project, *names, folders)
    done = build("--delete-orphans", "--concurrency", 1)
    assert (done.code, done.asked, sorted(os.listdir(project / "i18n/de"))) == (0, 0, sorted(["b", new]))
    assert (project.read(f"i18n/de/{new}"), project.read("i18n/de/b")) == (corrected(page("b")), corrected(page("c")))
    project.write(f"docs/{new}", text := page("b") + "more\n")
    assert (build().code, project.read(f"i18n/de/{new}")) == (0, corrected(text))


def test_edits_with_nowhere_to_go_are_neither_lost_nor_mixed(project, build):
    move(project, "b", "new", ["docs"])
    move(project, "c", "b", ["docs"])
    project.write("docs/new", text := page("b") + "more\n")
    assert list(build("--keep-edits", "--on-failure", "continue").failures.values()) == ["WRITE_CONFLICT"]
    move(project, "b", "new", ["i18n/de"])
    assert (build().code, project.read("i18n/de/new")) == (0, corrected(text))
    assert project.read("i18n/de/b") == translated(page("c"))


def test_an_orphan_passes_on_its_edits_only_once(project, build):
    move(project, "b", "new", ["docs"])
    build()
    project.write("docs/new", page("b") + "more\n")
    build()
    project.edit("line 2", "later", "i18n/de/new")
    project.write("docs/new", page("b"))
    assert (build().code, project.read("i18n/de/new")) == (0, corrected(page("b")).replace("line 2", "later"))


def test_a_copy_of_a_page_gets_neither_its_edits_nor_its_replies(project, build):
    project.write("docs/a", page("b"))
    assert (build().asked, project.read("i18n/de/a")) == (2, translated(page("b")))


def test_a_dropped_language_leaves_orphans(project, build, run):
    project.edit("[de, ja]", "[ja]")
    assert build("--limit", 1).json["files"] == {}
    assert "Orphans: i18n/de/b, i18n/de/c" in project.ditto("plan", "w.yaml").out
    if (project / "w.recording.yaml").exists():
        assert list(run("--check").json["differences"]) == ["i18n/de/b", "i18n/de/c"]
    assert build("--delete-orphans").json["files"] == {"i18n/de/b": "edited_orphan", "i18n/de/c": "deleted"}


def copier(path, langs=("x",), **keys):
    for_each = {"page": "{{ files('docs/*') }}", "lang": langs}
    return {
        "id": "copy",
        "for_each": for_each,
        "value": "text",
        "write": f"out/{{{{ item.page.name }}}}-{path}",
        **keys,
    }


@pytest.mark.parametrize(
    ("task", "flags"),
    [
        (copier("{{ run.id }}"), []),
        (copier("{{ tasks.today.output }}"), []),
        (copier("{{ item.lang }}", "{{ [tasks.today.output] }}"), []),
        (copier("{{ inputs.lang }}"), ["-i", "lang=ja"]),
        (copier("{{ item.lang }}", "{{ [inputs.lang] }}"), ["-i", "lang=ja"]),
        (copier("{{ item.lang }}", ["x", "y"], when="item.lang != inputs.lang"), ["-i", "lang=x"]),
        (copier("{{ item.lang }}", "{{ ['y' if read('out/a-x', '') else 'x'] }}"), []),
        (copier("x"), ["--only", "always"]),
        (copier("x", value="{{ inputs.lang == 'de' or fail('no') }}", optional=True), ["-i", "lang=ja"]),
    ],
)
def test_a_file_that_only_this_run_leaves_out_is_no_orphan(project, run, task, flags):
    project.write("docs/a", "a")
    tasks = [copier("always") | {"id": "always"}, {"id": "today", "run": "date +%N"}, task]
    project.write("w.yaml", {"inputs": {"lang": {"default": "de"}}, "tasks": tasks})
    assert run().code == 0
    before = set(os.listdir(project / "out"))
    done = run("--delete-orphans", *flags)
    assert (done.code, done.json["files"]) == (0, {}) and before <= set(os.listdir(project / "out"))


def test_a_language_dropped_from_an_inputs_default_leaves_orphans(project, run):
    project.write("docs/a", "a")
    for langs, files in ((["de", "ja"], {}), (["de"], {"out/a-ja": "orphan"})):
        task = copier("{{ item.lang }}", "{{ inputs.langs }}")
        project.write("w.yaml", {"inputs": {"langs": {"type": "array", "default": langs}}, "tasks": [task]})
        assert run().json["files"] == files
