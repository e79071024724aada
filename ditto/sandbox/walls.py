"""Chooses what confines commands on this machine."""

from enum import StrEnum

from ditto.errors import Code, Failure
from ditto.sandbox import bubblewrap, landlock_wall

_UNCONFINED = "`sandbox: false` in ditto.yaml runs them unconfined"


class Wall(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    LANDLOCK = "landlock"


def chosen_wall(setting: bool | str, *, in_place: bool = False, needs_hosts: bool = False) -> Wall | None:
    """`setting` is `sandbox` in ditto.yaml. Raises a Failure that says what to do, if no wall will serve.

    A command that works `in_place` is the author's own. Landlock leaves it as it is in all but where it may write.
    """
    if not setting:
        return None
    if in_place and not landlock_wall.why_unavailable():
        return Wall.LANDLOCK
    no_bubblewrap = "ditto.yaml says `sandbox: landlock`" if setting == Wall.LANDLOCK else bubblewrap.probe().fault
    if not no_bubblewrap:
        return Wall.BUBBLEWRAP
    if needs_hosts:
        problem = "a list in `sandbox.network` needs bubblewrap"
        message = f"{problem}, but {no_bubblewrap}. `network: true` allows every host without it"
    elif setting == Wall.BUBBLEWRAP:
        message = f"ditto.yaml asks for bubblewrap, but {no_bubblewrap}"
    elif no_landlock := landlock_wall.why_unavailable():
        message = f"commands cannot be confined here: {no_landlock}, and {no_bubblewrap}; {_UNCONFINED}"
    else:
        return Wall.LANDLOCK
    raise Failure(Code.TOOL_FAILED, message, final=True)
