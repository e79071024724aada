"""A conversation with a model, in no provider's format."""

from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired, TypeAlias, TypedDict

from ditto.data import Json


class Attachment(TypedDict):
    name: str
    media_type: str
    data: str  # base64


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: str  # JSON text, which a model may have got wrong


class ToolDescription(TypedDict):
    name: str
    description: str
    parameters: Json  # a JSON Schema


class _Carried(TypedDict, total=False):
    """Marks on the messages that `continue` brings from another task."""

    earlier: bool
    unkeyed: bool  # left out of cache keys


class SystemMessage(_Carried):
    role: Literal["system"]
    content: str


class UserMessage(_Carried):
    role: Literal["user"]
    content: str
    attachments: NotRequired[list[Attachment]]
    gist: NotRequired[str]  # replaces `content` in cache keys, if `content` has noise such as timings


class AssistantMessage(_Carried):
    """If a model wrote the message, the optional keys are copied from its ModelReply."""

    role: Literal["assistant"]
    content: str
    tool_calls: NotRequired[list[ToolCall]]
    model: NotRequired[str]
    native: NotRequired[Json]


class ToolMessage(_Carried):
    role: Literal["tool"]
    content: str
    id: str
    name: str
    is_error: bool


Message: TypeAlias = SystemMessage | UserMessage | AssistantMessage | ToolMessage


class Usage(TypedDict, total=False):
    """What one try of a call used. `input_tokens` includes the cached ones."""

    input_tokens: int
    output_tokens: int
    cached_input_tokens: int
    cache_write_tokens: int
    cost_usd: float
    unpriced_calls: int


class ModelReply(TypedDict):
    text: str
    tool_calls: list[ToolCall]
    problem: str | None  # set if the reply was cut off or refused
    final: NotRequired[bool]  # the provider would refuse the same request again
    model: str | None  # the model that answered, as provider/name
    native: Json  # the reply in the provider's own format, by `api`; sent back unchanged in later turns
    usage: NotRequired[Usage]
    reused: NotRequired[bool]  # from a recording or the cache
    masked: NotRequired[list[str]]  # the names of the secrets that were masked in the reply


Messages: TypeAlias = Sequence[Message]
Params: TypeAlias = Mapping[str, Json]
