"""50,000 items by batch, against the tests' strict stand-ins, which enforce the providers' real limits."""

import json
import math
import sys

from benchmarks.harness import DITTO, HERE

_ITEMS = 50_000
_SAMPLE = 200  # items that are run live, to compare the cost


def _stand_in():
    sys.path.append(str(HERE.parent / "tests"))
    from batches.standins.openai import ResponsesBatches
    from providers.fakes.base import KEY, Turn

    class WithNoCachedTokens(ResponsesBatches):
        """The price list gives cached tokens no further discount in a batch."""

        def events(self, turn):
            events = super().events(turn)
            events[-1]["response"]["usage"]["input_tokens_details"]["cached_tokens"] = 0
            return events

    server = WithNoCachedTokens()
    server.say = lambda heard: Turn("A short answer, such as a label and the reason for it.")
    return server, KEY


def _set_up(bench, server, key, prompt, **keys):
    provider = {"base_url": f"{server.url}/v1", "api_key_env": "KEY"}
    bench.write("ditto.yaml", {"model": "openai/gpt-4o-mini", "providers": {"openai": provider}})
    bench.write(".env", f"KEY={key}\n")
    task = {"id": "a", "for_each": f"{{{{ range({_ITEMS}) }}}}", "prompt": f"Review {{{{ item }}}}: {prompt}"}
    return *DITTO, "run", bench.write("w.yaml", {"tasks": [task | keys]})


def _cost_of_a_call(bench, run):
    stats = json.loads(bench.capture(*DITTO, "show", run, "--json")[1])["stats"]
    return stats["cost_usd"] / stats["calls"]


def _report_memory(bench, what, measure):
    bench.report(f"  peak memory {what}", measure.megabytes, 300, " MB", f"{measure.cpu:.0f} s of CPU")


def fifty_thousand_items(bench):
    server, key = _stand_in()
    with server:
        run = _set_up(bench, server, key, "It came late, and the box was wet. " * 6)
        server.holding = True
        sending = bench.once(*run, "--batch", "--run-id", "batched", status=4)
        polling = bench.once(*DITTO, "resume", "batched", status=4)
        server.holding = False
        collecting = bench.once(*DITTO, "resume", "batched")
        assert len(server.times_sent) == server.times_sent.total() == _ITEMS
        bench.report("batches for 50,000 items", len(server.jobs), 1, "")
        _report_memory(bench, "to send", sending)
        _report_memory(bench, "to find the batch unfinished", polling)
        _report_memory(bench, "to collect", collecting)
        _report_memory(bench, "to do it all with --wait", bench.once(*run, "--batch", "--wait"))
        bench.once(*run, "--limit", _SAMPLE, "--run-id", "live")
        assert (server.live_calls, server.refusals) == (_SAMPLE, [])
    share = _cost_of_a_call(bench, "batched") / _cost_of_a_call(bench, "live")
    bench.report("  cost against live calls", round(share, 6), 0.5, "x")


def fifty_thousand_long_requests(bench):
    """Long instructions take the requests past the limit on bytes."""
    server, key = _stand_in()
    with server:
        run = _set_up(bench, server, key, "It came late.", expected_output="Judge it by these rules. " * 200)
        sending = bench.once(*run, "--batch", status=4)
        size = sum(len(file.content) for file in server.uploads)
        assert len(server.times_sent) == server.times_sent.total() == _ITEMS and not server.refusals
    fewest = math.ceil(size / server.most_bytes)
    bench.report(f"batches for 50,000 items of {size / 1e6:.0f} MB in all", len(server.jobs), fewest, "")
    _report_memory(bench, "to send", sending)


BENCHMARKS = [fifty_thousand_items, fifty_thousand_long_requests]
