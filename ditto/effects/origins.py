"""Where a workflow file is, in a form that any machine can find."""

from ditto.frozen import frozen

# A command that mentions this variable is given the folder of its workflow file in it.
FOLDER_VARIABLE = "DITTO_WORKFLOW_DIR"


@frozen
class Revision:
    url: str
    commit: str  # the full hash


@frozen
class Origin:
    folder: str  # from the top of the revision, or else from the run's workdir
    revision: Revision | None = None
