"""The model, service and settings for the workflow whose runs are stored in tests/data/release-*."""

import re

from support.servers import Response, Say, write

VARIABLES = {"REGION": "north", "SERVICE_TOKEN": "token-for-the-service"}

APPROVALS = (
    "publish.letters[ann]",
    "publish.letters[bob]",
    "publish.notice",
    "publish.banner",
    "publish.waves[2].ship",
    "publish.loud.post",
    "publish.print.press",
)

TALLY = [
    {"id": "remark", "agent": "writer", "prompt": "[remark] Say something.", "dependencies": []},
    {"id": "three", "operation": "double", "item": "3", "dependencies": []},
    {"id": "four", "operation": "double", "item": "4", "dependencies": []},
    {"id": "total", "operation": "total", "dependencies": ["remark", "three", "four"]},
]
PRINT = [
    {"id": "proof", "operation": "proof", "dependencies": []},
    {"id": "press", "operation": "press", "dependencies": ["proof"]},
]
DATA = {
    "survey": {"path": "notes/pears.md", "words": 5},
    "verdict": {"reason": "It is.", "verdict": "pass"},
    "pick": {"reason": "It is the boldest.", "winner": "3"},
    "tally": {"tasks": TALLY},
    "print": {"tasks": PRINT},
}


def settings(model):
    return f"model: lab/m\nproviders:\n  lab:\n    base_url: {model.url}/v1\n"


def environment(service):
    """The address is a secret, so that the stored runs do not depend on its port."""
    return VARIABLES | {"SERVICE_URL": service.url}


def as_recorded(workflow):
    """The variant of the workflow's text whose requests do not depend on the default context."""
    return workflow.replace("# context: []", "context: []")


def label_of(asked):
    """A judge is also shown the worker's prompt, so its own label comes first."""
    labels = re.findall(r"\[([a-z]+(?:-\w+)?)\] [A-Z]", asked.prompt)
    return next((label for label in labels if label in ("verdict", "pick")), labels[0])


def turn_of(asked):
    return 1 + sum(message["role"] == "assistant" for message in asked.messages)


def name_of(asked):
    """Such as `tone`, or `fix#2` for the second turn of a conversation."""
    return label_of(asked) + (f"#{turn_of(asked)}" if turn_of(asked) > 1 else "")


def answer_as_model(asked):
    """No answer depends on a prompt's context, which differs between releases."""
    label, turn = label_of(asked), turn_of(asked)
    target = "".join(re.findall(r"out/\w+/\w+\.txt", asked.prompt)[:1])
    pears = {"path": "notes/pears.md"}
    calls = {
        ("survey", 1): [("list_files", {"glob": "notes/*"})],
        ("survey", 2): [("read_file", pears), ("count_words", pears)],
        ("fix", 1): [("read_file", {"path": target})],
        ("fix", 2): [("edit_file", {"path": target, "old": "price 1", "new": "price 2"})],
        ("banner", 1): [write(target, "Fresh fruit\n")],
    }
    if (label, turn) in calls:
        return Say(calls=calls[label, turn])
    return DATA.get(label, f"the {label}")


def answer_as_service(asked):
    return Response({"crates": 12} if asked.path.startswith("/stock") else {"ok": True})
