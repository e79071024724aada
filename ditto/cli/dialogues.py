"""Gets an approval or an answer from the terminal. Each raises PutOff if the person does not decide now."""

from ditto.api.team import Team
from ditto.cli.typing_in import PutOff, read_line
from ditto.data import ABSENT, Json, as_text
from ditto.errors import DittoError
from ditto.formats.answers import Misfit, choices_in, fitted
from ditto.state.events import TaskHeld
from ditto.state.question_events import QuestionAsked
from ditto.state.task import TaskState
from ditto.views.lines import to_stderr
from ditto.views.questions import fields_of, wanted
from ditto.views.text import one_line

_KEYS = "(Ctrl-X Ctrl-E opens your editor. Ctrl-D leaves this for later.)"


async def get_approval(team: Team, task: TaskState, held: TaskHeld) -> None:
    revisable = task.traits.asks_model
    choices = "[y]es, [n]o, [f]eedback, [l]ater" if revisable else "[y]es, [n]o, [l]ater"
    while True:
        match (await read_line(f"Approve? {choices}: ")).strip().lower():
            case "y" | "yes":
                return team.validate_task(task.address, subject=held.subject)
            case "n" | "no":
                return team.reject_task(task.address, subject=held.subject)
            case "f" | "feedback" if revisable:
                to_stderr(_KEYS)
                if text := (await read_line("Feedback: ")).strip():
                    return team.provide_feedback(task.address, text, subject=held.subject)
            case "l" | "later":
                raise PutOff


async def get_answer(team: Team, address: str, question: QuestionAsked) -> None:
    to_stderr(_KEYS)
    while (answer := await _filled_in(question.schema)) is not ABSENT:
        try:
            return team.answer_task(address, answer, subject=question.subject)
        except DittoError as error:  # as for a secret, or for a rule that spans several fields
            if team.store.task(address).question is not question:
                raise
            to_stderr(one_line(str(error), 1000))
    return team.reject_task(address, subject=question.subject)


async def _filled_in(schema: Json) -> Json:
    """ABSENT if the person declines."""
    if fields := fields_of(schema):
        shared = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
        answer = {}
        for name, shape in fields.items():
            is_optional = name not in schema.get("required", ())
            label = f"{one_line(name)} [{wanted(shape)}{', optional' if is_optional else ''}]: "
            value = await _value(label, shared | shape if isinstance(shape, dict) else {}, is_optional=is_optional)
            if value is not ABSENT:
                answer[name] = value
        return answer
    if isinstance(schema, dict) and schema.get("properties") == {}:  # an MCP server that only wants consent
        return {} if await _value("Go ahead? [yes or no]: ", {"type": "boolean"}) else ABSENT
    return await _value("Answer: ", schema)


async def _value(label: str, schema: Json, *, is_optional: bool = False) -> Json:
    choices = choices_in(schema)
    # A number in the menu must not be mistaken for a choice that is itself a number.
    is_numbered = not any(as_text(each).strip().isdecimal() for each in choices)
    menu = {str(number): each for number, each in enumerate(choices, start=1)} if is_numbered else {}
    for position, choice in enumerate(choices, start=1):
        to_stderr(f"  {f'{position}.' if menu else '-'} {one_line(as_text(choice))}")
    typed = ""
    while True:
        to_correct = "" if choices else typed
        typed = await read_line(label, choices=[one_line(as_text(each)) for each in choices], earlier=to_correct)
        if not typed.strip() and is_optional:
            return ABSENT
        try:
            return fitted(menu.get(typed.strip(), typed) if typed.strip() else None, schema)
        except Misfit as misfit:
            to_stderr(one_line(f"That answer is not valid: {misfit if typed.strip() else 'it is empty'}", 1000))
