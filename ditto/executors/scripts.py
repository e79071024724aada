"""Finds the folder of a command's workflow file, on the machine that runs the command."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from ditto.effects.actions import Command
from ditto.errors import Code, DittoError, Failure
from ditto.files.shared.cache import checked_out, write_files
from ditto.files.workspace import Workspace
from ditto.frozen import replace
from ditto.workflow.settings import Settings

if TYPE_CHECKING:
    from ditto.files.copies.folder import CopyFolder


async def with_scripts(
    command: Command, workspace: Workspace, settings: Settings, copy: "CopyFolder | None"
) -> tuple[Command, str]:
    """The command, whose sandbox may now read that folder, and the folder. A worker may have to fetch it first."""
    assert command.origin
    if revision := command.origin.revision:
        try:
            checkout = await trio.to_thread.run_sync(
                checked_out, revision, settings.environment, abandon_on_cancel=True
            )
        except DittoError as error:
            raise Failure(Code.SOURCE_NOT_FOUND, str(error)) from None
        readable = checkout.top
        if copy and readable.is_relative_to(copy.original.path):  # a cache in the project is left out of the copy
            write_files(readable := copy.holder / revision.commit, checkout.files)
        folder = readable / command.origin.folder
    else:
        readable = folder = Path(os.path.normpath(workspace.root / command.origin.folder))
    # Without a copy, a sandbox can read everything. A copy has the project's own files, less the hidden ones.
    is_out_of_sight = copy and not readable.is_relative_to(copy.original.path)
    if command.sandbox and is_out_of_sight and not _holds_home(readable, settings):
        sandbox = replace(command.sandbox, readable=(*command.sandbox.readable, f"{readable}/"))
        command = replace(command, sandbox=sandbox)
    return command, str(folder)


def _holds_home(folder: Path, settings: Settings) -> bool:
    """A workflow that is saved in the home folder is no reason to show a model's code all that is there."""
    return Path(settings.environment.get("HOME") or os.path.expanduser("~")).resolve().is_relative_to(folder)
