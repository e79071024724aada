"""Where a task's `artifact` and `write` may lead."""

import posixpath
import re

from ditto.errors import Code, Failure
from ditto.files.artifacts import fault_in_name
from ditto.state.sources import SourceKind
from ditto.tasks.attempt import Attempt
from ditto.tasks.masked_text import refuse_masked
from ditto.templates.rendering import compile_template, is_template
from ditto.words import shorten
from ditto.workflow.definitions import Task
from ditto.workflow.references import Template
from ditto.workflow.write_scopes import covers, is_settings_or_recording

_TEMPLATE_START = re.compile(r"\{[{%]")


def artifact_name(template: Template, attempt: Attempt) -> str:
    name = _rendered(template, attempt)
    if fault := fault_in_name(name):
        raise Failure(Code.OUTSIDE_WORKDIR, fault, final=True)
    if (folder := _literal_folder(template)) and not covers([posixpath.normpath(folder)], posixpath.normpath(name)):
        raise _climbs_out(name, folder)
    return posixpath.normpath(posixpath.join(attempt.namespace.artifacts, name))


def write_name(template: Template, attempt: Attempt) -> str:
    """The path that `write` names, from the root of the run's workdir and with links resolved."""
    workspace, written = attempt.workspace, _rendered(template, attempt)
    path = workspace.locate(written, writing=True)
    name = workspace.name_of(path)
    if written == template:  # the author has named this very file
        return name
    folder = _literal_folder(template)
    is_plainly_inside = not folder or name.startswith(f"{workspace.key_for(folder)}/")  # so there is no link to resolve
    if not is_plainly_inside and not path.is_relative_to(workspace.locate(folder, writing=True)):
        raise _climbs_out(written, folder)
    is_named_by_data = not template.endswith(f"/{path.name}")
    if workspace.defines_the_run(name) or (is_named_by_data and is_settings_or_recording(name)):
        message = f"{name} controls the run, so `write` may replace it only if its path is written out in full"
        raise Failure(Code.OUTSIDE_WORKDIR, message, final=True)
    return name


def _rendered(template: Template, attempt: Attempt) -> str:
    name = attempt.masking_renderer().text(template)
    refuse_masked(name, attempt, "the file's name")
    return name


def _literal_folder(template: str) -> str:
    """The folder before any template syntax, such as "posts" in "posts/draft-{{ item }}.md"."""
    return posixpath.dirname(_TEMPLATE_START.split(template, maxsplit=1)[0])


def _climbs_out(name: str, folder: str) -> Failure:
    return Failure(Code.OUTSIDE_WORKDIR, f"{shorten(name)} leads out of {folder}/, where the path begins", final=True)


def has_fixed_target(task: Task) -> bool:
    """Whether the task merges, by a path and a key that only the inputs can change."""
    if task.merge is None:
        return False
    templates = (compile_template(text) for text in (task.write, task.merge) if is_template(text))
    return all(reference[0] == "inputs" for each in templates for reference in each.references)


def merged_back_by(fan_out: Attempt) -> list[str]:
    """The key columns, if every task that uses the fan-out's `table` merges into a file that the items came from."""
    users = [task for task in fan_out.namespace.siblings if ("as table", fan_out.task.id) in task.uses]
    if not all(map(has_fixed_target, users)):
        return []
    is_source = (SourceKind.FILE.key(write_name(task.write, fan_out)) in fan_out.sources.reads for task in users)
    return [fan_out.masking_renderer().text(task.merge) for task in users] if all(is_source) else []
