"""What a local model's server process reports to the runner, as lines of JSON."""

from typing import Literal, TypeAlias, TypedDict


class DownloadProgress(TypedDict):
    type: Literal["progress"]
    activity: str
    done: int
    total: int


class Ready(TypedDict):
    type: Literal["ready"]
    address: str
    key: str


class StartFailed(TypedDict):
    type: Literal["failed"]
    error: str


ServerMessage: TypeAlias = DownloadProgress | Ready | StartFailed
