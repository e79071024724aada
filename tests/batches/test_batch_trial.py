"""`ditto try --batch`."""

import signal

from batches.setting import quickly
from support.project import eventually


def test_it_sends_one_call_and_leaves_nothing_behind(project, openai):
    tried = project.ditto("try", "--batch", setup=quickly)
    *_, batch, cost = tried.out.splitlines()
    assert batch.startswith("✓ batch      a batch of one call was answered") and not tried.err
    assert cost.startswith(f"✓ cost       {openai.live_calls + 1} calls")
    assert (len(openai.batches), openai.uploads, (project / ".ditto").exists()) == (1, [], False)


def test_it_reports_a_refusal(project, openai):
    openai.validate = lambda job: "This model is not available in batches"
    assert "✗ batch      openai/m: HTTP 400: This model is not" in project.ditto("try", "--batch", setup=quickly).out


def test_it_says_when_there_is_no_batch_api(project, model):
    assert "✗ batch      lab has no batch API that ditto can use\n" in project.ditto("try", "--batch").out


def test_an_interrupt_cancels_the_batch(project, openai):
    openai.holding = True
    trying = project.spawn("try", "--batch", setup=quickly)
    eventually(lambda: "poll" in openai.steps)
    trying.signal(signal.SIGINT)
    assert (trying.wait().code, "cancel" in openai.steps, openai.uploads) == (130, True, [])
