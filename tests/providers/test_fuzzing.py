import random
from dataclasses import replace

import pytest
from providers.fakes.base import Turn
from support.mutations import ROUNDS, garbled, holders_in, reshaped

from ditto.errors import Failure


@pytest.mark.parametrize("name", ["openai", "anthropic", "google", "mistral"])
def test_a_damaged_stream_gives_a_well_formed_reply_or_a_failure(caller, serve, name):
    fake = serve(name, retries=0)

    async def scenario(ask):
        for seed in range(ROUNDS):
            rng = random.Random(seed)
            events = fake.events(Turn("Hello", (("weather", {"city": "Oslo"}),) * rng.randint(0, 2), thinks=True))
            donors = [holder for holder in holders_in(events) if isinstance(holder, dict)]
            fake.named_events = False
            response = fake.streamed(reshaped(events, rng, ["error", "usage", "type"], donors) if seed % 3 else events)
            fake.script(response if seed % 3 else replace(response, body=garbled(response.body, rng)))
            if not isinstance(reply := await ask(), Failure):
                assert isinstance(reply["text"], str) and isinstance(reply["problem"], str | None), seed
                assert all(isinstance(value, str) for call in reply["tool_calls"] for value in call.values()), seed
                assert all(isinstance(value, int | float) and value >= 0 for value in reply["usage"].values()), seed

    caller.run(scenario)
