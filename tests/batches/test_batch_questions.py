"""Batches together with questions, and with each agent's spend."""

from providers.fakes.base import Turn

import ditto


def test_a_batched_agent_asks_and_its_judge_has_its_own_spend(openai):
    def say(heard):
        if "Judge" in heard.said[-1][1]:
            return Turn('{"reason": "so it is", "verdict": "pass"}')
        return Turn("booked") if heard.results else Turn(calls=[("ask", {"question": "When?"})])

    openai.say = say
    task = {"id": "a", "agent": "clerk", "prompt": "go", "batch": True, "verify": [{"agent": "judge"}]}
    team = ditto.Team({"agents": {"clerk": {"tools": ["ask"]}, "judge": {}}, "tasks": [task]})
    team.store.subscribe(lambda event: event.type == "question_asked" and team.answer_task("a", "today"))
    result = team.run(wait=True)
    assert (result.output, len(openai.batches)) == ("booked", 3)
    assert {each["agent"]: each["calls"] for each in result.as_json()["agents"]} == {"clerk": 2, "judge": 1}
