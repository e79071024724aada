"""The examples that read documents and tables."""

import re
import shutil

import pytest
from support.documents import pdf
from support.project import EXAMPLES
from support.servers import Response

from ditto.formats import data_files

REFUSED = Response({"error": {"message": "not this one"}}, 400)


def copy_example(project, name):
    shutil.copytree(EXAMPLES / name, project.folder, dirs_exist_ok=True)
    assert project.read(f"{name}.yaml").count("\n") < 15


def rows_in(project, name):
    return data_files.load((project / name).read_bytes(), name)


def test_300_pages_are_summarised_inside_8000_tokens(project, model):
    copy_example(project, "summarise")
    lines = "".join(f"\nIn week {week} the pump ran well, and nobody had to be called out to it." for week in range(40))
    project.write("long.pdf", pdf([f"Page-{number}{lines}" for number in range(300)]))
    model.answer = lambda asked: " ".join(re.findall(r"Page-\d+", asked.prompt)) + " all went well." * 50
    done = project.ditto("run", "summarise.yaml", "-i", "pdf=long.pdf", "--json")
    assert re.findall(r"Page-(\d+)", done.output) == [str(number) for number in range(300)]
    assert max(map(len, model.prompts)) < 17_000
    assert len(model.prompts) < 130


def test_a_spreadsheet_is_classified_with_its_own_columns_and_failed_rows(project, model):
    copy_example(project, "classify")
    model.answer = lambda asked: (
        REFUSED if "twice" in asked.prompt else {"team": "repairs", "urgent": "leaks" in asked.prompt}
    )
    assert project.ditto("run", "classify.yaml", "--json").json["status"] == "partial"
    rows = rows_in(project, "classified.xlsx")
    assert list(rows[0]) == ["id", "Customer", "Message", "team", "urgent", "error"]
    assert [(row["id"], row["team"], row["urgent"], "not this one" in row["error"]) for row in rows] == [
        ("0071", "repairs", "true", False),
        ("0072", "", "", True),
        ("0073", "repairs", "false", False),
    ]


def test_a_nightly_job_asks_only_about_new_and_failed_rows(project, model):
    def night(answer):
        model.answer, earlier = answer, len(model.prompts)
        project.ditto("run", "nightly.yaml")
        return len(model.prompts) - earlier, {row["id"]: row["mood"] for row in rows_in(project, "moods.csv")}

    copy_example(project, "nightly")
    moods = {"@ana/1": "happy", "@ana/2": "", "-4417": "happy"}
    assert night(lambda asked: REFUSED if "seal" in asked.prompt else {"mood": "happy"}) == (3, moods)
    assert night(lambda asked: REFUSED) == (1, moods)
    project.append("posts.csv", "-x,Hello.\n")
    moods |= {"@ana/2": "neutral", "-x": "neutral"}
    assert night(lambda asked: {"mood": "neutral"}) == (2, moods)
    assert night(lambda asked: REFUSED) == (0, moods)
    assert [row["error"] for row in rows_in(project, "moods.csv")] == [""] * 4


@pytest.mark.parametrize("name", ["summarise", "classify", "nightly"])
def test_each_passes_its_own_cases(project, name):
    assert project.ditto("test", EXAMPLES / name).code == 0
