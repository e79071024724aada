"""What every batch API must do for a run."""

import pkgutil

import pytest
from batches.setting import fan_out, finish, outcome, replies
from batches.standins.base import EXPIRED, MISSING, Error
from providers.fakes.base import READ, WRITTEN, Turn
from support.servers import DROP

import ditto
from ditto.providers.batches import adapter_for


def at_first(provider, outcomes):
    """These prompts get these outcomes once, and ordinary replies from then on."""
    ordinary = provider.say
    provider.say = lambda heard: outcomes.pop(heard.said[0][1], None) or ordinary(heard)


def adapter_of(provider):
    settings = ditto.Team(fan_out())._load()[1]
    return pkgutil.resolve_name(adapter_for(settings.providers[provider.model.partition("/")[0]]))


def test_shuffled_results_reach_their_items_at_half_the_live_cost(provider):
    batched, live = finish(fan_out("abcdefgh")), finish(fan_out("abcdefgh"), batch=False)
    assert batched.output == live.output == replies("abcdefgh")
    assert (provider.batches, provider.live_calls, provider.uploads) == ([list("abcdefgh")], 8, [])
    assert (batched.stats["input_tokens"], batched.stats["output_tokens"]) == (8 * READ, 8 * WRITTEN)
    assert batched.stats["cost_usd"] == pytest.approx(live.stats["cost_usd"] / 2)
    assert batched.stats["cost_usd"] == pytest.approx(8 * (READ * 10 + WRITTEN * 50) / 2e6)


def test_a_missing_result_or_a_servers_error_goes_in_the_next_batch_and_a_refusal_fails_its_item(provider):
    at_first(provider, {"b": MISSING, "c": Error(500, "Oops"), "d": Error(400, "Not that")})
    result = finish(fan_out("abcd", on_failure="continue"))
    assert (result.status, result.output, provider.batches) == ("partial", replies("abc"), [list("abcd"), ["b", "c"]])
    (failure,) = result.failures
    assert (failure["task"], failure["code"]) == ("ask[d]", "MODEL_FAILED") and "Not that" in failure["message"]


def test_what_expired_goes_in_the_next_batch(provider, api):
    at_first(provider, {"b": EXPIRED})
    assert finish(fan_out()).output == replies()
    assert provider.batches[1:] == [list("abc") if api == "gemini" else ["b"]]


def test_a_call_that_never_gets_a_result_fails_in_the_end(provider):
    provider.say = lambda heard: MISSING
    (failure,) = finish(fan_out("a")).failures
    assert "had no result for it (tried 4 times)" in failure["message"] and len(provider.batches) == 4


def test_a_batch_that_fails_validation_fails_its_calls_with_the_reason_and_a_resume_sends_them_again(provider):
    provider.validate = lambda job: "The model m is not available in batches"
    team = ditto.Team(fan_out())
    failed = outcome(team.run, wait=True)
    assert ["not available in batches" in each["message"] for each in failed.failures] == [True] * 3
    assert (len(provider.batches), provider.uploads, failed.batches) == (1, [], [])
    provider.validate = lambda job: None
    assert team.resume_sync(wait=True).output == replies()


def test_a_cut_off_reply_is_a_failure_that_is_paid_for(provider):
    provider.say = lambda heard: Turn("and th", ending="length")
    result = finish(fan_out("a"))
    assert "cut off" in result.failures[0]["message"] and result.stats["cost_usd"] > 0


def test_a_refused_schema_is_left_out_from_then_on(provider):
    provider.say = lambda heard: Error(400, "Invalid schema") if heard.schema else Turn('{"mood": "glad"}')
    workflow = fan_out("ab", fields={"mood": "string"})
    workflow["tasks"].append({"id": "more", "prompt": "c", "context": [], "fields": {"mood": "string"}, "batch": True})
    assert finish(workflow).output == {"mood": "glad"}
    assert [[bool(each.schema) for each in job.calls.values()] for job in provider.jobs.values()] == [
        [True, True],
        [False, False],
        [False],
    ]


def test_requests_are_split_at_the_limit_on_calls(provider, monkeypatch):
    adapter = adapter_of(provider)
    assert adapter.most_calls == provider.most_calls and 0 <= provider.most_bytes - adapter.most_bytes < 100
    monkeypatch.setattr(adapter, "most_calls", 3)
    provider.most_calls = 3
    assert finish(fan_out("abcdefg")).output == replies("abcdefg")
    assert provider.batches == [list("abc"), list("def"), ["g"]]


def test_requests_are_packed_up_to_the_limit_on_bytes(provider, monkeypatch):
    adapter = adapter_of(provider)
    monkeypatch.setattr(adapter, "most_bytes", adapter.most_bytes - provider.most_bytes + 10_000)
    provider.most_bytes = 10_000
    items = ["a" * 6000, "b" * 6000, "c" * 3000, "é" * 500]  # JSON escapes the last to 3,000 bytes
    assert finish(fan_out(items)).output == replies(items)
    assert provider.batches == [[items[0], items[2]], [items[1], items[3]]]


def test_a_batch_that_is_refused_for_its_size_is_halved(provider):
    provider.once(provider.before, "create", lambda: provider.error(413, "Too large"))
    assert finish(fan_out("abcd")).output == replies("abcd")
    assert (provider.batches, provider.uploads) == ([["a", "b"], ["c", "d"]], [])


@pytest.mark.parametrize("fault", ["429", "503", "no reply"])
def test_a_batch_that_was_not_created_is_sent_again(provider, fault):
    provider.add_someone_elses()
    provider.once(provider.before, "create", lambda: provider.error(int(fault), "Busy") if fault.isdigit() else DROP)
    assert finish(fan_out()).output == replies()
    assert (provider.batches, provider.uploads) == ([list("abc")], [])
    assert ("list_batches" in provider.steps) == (fault != "429")


@pytest.mark.parametrize("api", ["responses", "gemini", "mistral"])
def test_a_batch_that_was_created_despite_an_error_is_found_on_a_later_page(provider):
    def fail_after_others():
        for _ in range(5):
            provider.add_someone_elses(3)
        return provider.error(504, "Gateway timeout")

    provider.once(provider.after, "create", fail_after_others)
    assert finish(fan_out()).output == replies()
    assert provider.batches == [list("abc")] and provider.steps.count("list_batches") >= 3


def test_a_broken_download_or_poll_loses_nothing_and_counts_nothing_twice(provider):
    def cut_short():
        reply = download(*arguments[-1])
        reply.cut_after = len(reply.body) // 2
        return reply

    arguments, download = [], provider.download
    provider.download = lambda *given: arguments.append(given) or download(*given)
    provider.once(provider.before, "poll", lambda: provider.error(500, "Oops"))
    provider.once(provider.after, "download", cut_short)
    result = finish(fan_out("abcdef"))
    assert (result.output, result.stats["calls"], len(provider.batches)) == (replies("abcdef"), 6, 1)


def test_stop_cancels_and_keeps_what_had_finished(provider):
    provider.holding, provider.finished_at_cancel = True, 2
    team = ditto.Team(fan_out(), cache=True)
    assert team.run().status == "blocked"
    team.stop()
    stopped = team.get_workflow_result()
    assert (stopped.status, stopped.stats["calls"], stopped.batches, provider.uploads) == ("stopped", 2, [], [])
    provider.holding = False
    assert finish(fan_out(), cache=True).output == replies()
    assert provider.batches == [list("abc"), ["c"]]


def test_a_batch_that_someone_cancels_at_the_provider_is_not_sent_again(provider):
    provider.once(provider.after, "create", lambda: provider.cancelled(*provider.jobs) and None)
    result = finish(fan_out())
    assert ["cancelled at the provider" in each["message"] for each in result.failures] == [True] * 3
    assert len(provider.batches) == 1
