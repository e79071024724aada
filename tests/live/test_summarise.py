"""A few pages of a PDF, through a real model."""

import shutil

import pytest
from support.project import EXAMPLES

pytestmark = pytest.mark.live
SMOLLM = "local/HuggingFaceTB/SmolLM2-360M-Instruct"


def test_a_real_model_summarises_the_pdf(project):
    shutil.copytree(EXAMPLES / "summarise", project.folder, dirs_exist_ok=True)
    summary = project.spawn("run", "summarise.yaml", "--model", SMOLLM, "--json").wait(900).output.lower()
    assert sum(word in summary for word in ("allotment", "plot", "pipe", "water", "rent")) >= 2
