"""A task's evidence as sentences."""

from ditto.views.outcome import EvidenceJson
from ditto.views.text import indented, one_line

_VERDICTS = {"pass": "passed", "fail": "failed", "blocked": "was blocked"}


def as_text(entry: EvidenceJson) -> str:
    sentence, body = _describe(entry)
    return one_line(sentence, 1000) + (f"\n{indented(body)}" if body else "")


def _describe(entry: EvidenceJson) -> tuple[str, str]:
    """A sentence, and any longer text to show below it."""
    match entry["type"]:
        case "check":
            check = one_line(entry["check"])
            subject = f"The check `{check}`" if entry["kind"] in ("run", "that") else f"The review by {check}"
            verdict = _VERDICTS.get(entry["verdict"], entry["verdict"])
            return f"{subject} {verdict} in round {entry['round']}.", entry["output"] or entry.get("reply", "")
        case "command":
            command = one_line(entry["command"])
            return f"The agent ran `{command}`, which exited with status {entry['exit_code']}.", entry["output"]
        case "change":
            return f"The file {entry['path']} was {entry['status']}.", entry["diff"]
        case "contract":
            return "The work had to meet this contract:", entry["text"]
        case "winner":
            return f"Candidate {entry['candidate']} won: {entry['reason']}", ""
        case "denial":
            return "The sandbox seems to have refused something:", entry["text"]
        case "undone" | "ignored":
            return "Some changes were not kept:", entry["text"]
        case "unchanged":
            return entry["text"], ""
        case "model":
            return f"The answer came from {entry['model']}.", ""
        case "escalation":
            return f"{entry['to']} took over from {entry['model']} ({entry['cause']}).", entry["reason"]
        case "approval":
            return f"A person {'corrected and ' if entry['corrected'] else ''}{entry['verdict']} the task.", ""
        case "file":
            return f"The task wrote {entry['path']}, whose SHA-256 is {entry['sha256']}.", ""
