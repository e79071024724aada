"""Masking when workers do the work."""

import pytest
import test_secrets
from support.temporal import ProjectWithWorkers

pytestmark = pytest.mark.live


@pytest.fixture
def kind_of_project():
    return ProjectWithWorkers


@pytest.mark.parametrize("word", ["system", "stdout", "content", "result", "message", "failure", "object"])
def test_a_secret_that_is_one_of_dittos_own_words_breaks_nothing(project, model, web, word):
    test_secrets.test_a_secret_that_is_one_of_dittos_own_words_breaks_nothing(project, model, web, word)


def test_a_worker_names_the_secrets_that_it_masked(project, temporal, model):
    model.answer = lambda asked: f"It is {test_secrets.RANDOM}."
    done = project.run(
        "tasks: [{id: a, run: 'echo $GITHUB_TOKEN | head -c 15'}, {id: b, run: echo plain}, {id: c, prompt: Go.}]",
        env={"GITHUB_TOKEN": test_secrets.RANDOM},
    )
    masked = [each["result"].get("masked") for each in project.events("effect_finished")]
    assert (done.output, masked) == ("It is ***.", [["GITHUB_TOKEN"], None, ["GITHUB_TOKEN"]])
    assert test_secrets.RANDOM[:12].encode() not in temporal.stored


def test_a_password_in_a_url_reaches_the_command_but_not_the_server(project, temporal):
    url = "postgres://app:Hx7made2upQ9pw@db.invalid/app"
    done = project.run(
        """tasks: [{id: a, run: 'echo "$URL" | tee copy', env: {URL: "{{ env.DATABASE_URL }}"}}]""",
        env={"DATABASE_URL": url},
    )
    # The runner names the variable to the worker as a secret, so the worker masks all of it.
    assert (done.output, project.lines("copy")) == ("***", [url])
    assert b"Hx7made2upQ9pw" not in temporal.stored
