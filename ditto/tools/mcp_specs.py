"""How to reach an MCP server, once its templates are rendered. Importing this does not import the MCP SDK."""

from typing import TypeAlias, TypedDict, final


@final
class McpStdioSpec(TypedDict):
    command: list[str]
    env: dict[str, str]


@final
class McpHttpSpec(TypedDict):
    url: str
    headers: dict[str, str]


McpSpec: TypeAlias = McpStdioSpec | McpHttpSpec
