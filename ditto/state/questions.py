"""How questions and answers change a run's state."""

from ditto.data import ABSENT, Json
from ditto.state.parts import Progress
from ditto.state.patterns import closest
from ditto.state.question_events import QuestionAnswered, QuestionAsked
from ditto.state.run import GivenAnswer, RunState
from ditto.state.task import TaskState
from ditto.statuses import Status


def ask(run: RunState, task: TaskState, event: QuestionAsked) -> None:
    before = task.questions
    is_replacement = bool(before.latest and before.latest.subject != event.subject)
    task.questions = before._replace(latest=event, replaced_unseen=before.replaced_unseen or is_replacement)
    task.work = task.work._replace(unread=None)
    run.move(task, Progress(Status.AWAITING_ANSWER))


def answer(run: RunState, task: TaskState, event: QuestionAnswered) -> None:
    """Ignores an answer to any question but the latest, and a second answer to that one."""
    latest, answers = task.questions.latest, task.questions.answers
    if not latest or latest.subject != event.subject or event.subject in answers:
        return
    task.questions = task.questions._replace(answers={**answers, event.subject: event}, replaced_unseen=False)
    if task.question:
        run.move(task, Progress(Status.PENDING, f"{'declined' if event.is_declined else 'answered'}; not yet taken up"))


def given_answer(run: RunState, task: TaskState) -> Json:
    """What --answer has for the task, or ABSENT. An answer from before --from named the task does not count."""
    pattern = closest(run.given_answers, task)
    given = run.given_answers[pattern] if pattern else GivenAnswer(ABSENT, 0)
    return given.value if given.seq > task.questions.reset_at else ABSENT


def still_awaits_person(run: RunState, task: TaskState) -> bool:
    """Whether a resumed task has nothing new to go on with."""
    if question := task.question:
        return bool(question.asker) or given_answer(run, task) is ABSENT
    return task.held is not None
