"""`run`: a program, or a bash script."""

from ditto.data import Json, as_text
from ditto.errors import Code, Details, Failure
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.commands import RenderedCommand, as_typed, block_if_asked, command_of, how_it_ended, render_command
from ditto.tasks.conformance import conforming, parsed
from ditto.tasks.kind import TaskKind
from ditto.workflow.actions import CommandTemplate


class RunKind(CommandTemplate, TaskKind[RenderedCommand]):
    keyword = "run"
    sends_secrets = True
    uses_working_copy = True

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
        command, uses = spec.data["run"], set(context.env_uses)
        if isinstance(command, str):
            references.check_script(command, spec.at("run"), strict=context.strict)
        for key in ("env", "stdin") if isinstance(command, str) else ("run", "env", "stdin"):
            uses |= references.of(spec.get(key), spec.at(key), secrets=True)
        env, shared = {**context.env, **spec.get("env", {})}, frozenset(context.env.keys() - spec.get("env", {}))
        kind = cls(command, env, spec.get("stdin"), tuple(as_list(spec.get("exit", 0))), shared)
        return LoadedKind(kind, uses, context.env)

    def render(self, attempt: Attempt) -> RenderedCommand:
        return render_command(self, attempt.renderer())

    async def perform(self, rendered: RenderedCommand, attempt: Attempt) -> Result:
        done = await attempt.perform(command_of(rendered, attempt.namespace))
        details = Details(stdout=done["stdout"], stderr=done["stderr"], exit_code=done["exit_code"])
        if done["exit_code"] not in self.exit:
            block_if_asked(done, "the command")
            raise Failure(Code.TASK_EXECUTION_FAILED, how_it_ended(done), details=details)
        if "schema" in rendered:
            return Result(await conforming(parsed(done["stdout"], details), rendered["schema"]), details)
        return Result(done["stdout"].removesuffix("\n"), details, saved=done["stdout"])

    def request_text(self, rendered: RenderedCommand, attempt: Attempt) -> str:
        return as_typed(rendered["run"], attempt.sources)

    def stubbed(self, output: Json) -> Result:
        return Result(output, Details(stdout=as_text(output) + "\n", stderr="", exit_code=0))
