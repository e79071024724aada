"""The `mcp_servers` of `ditto.yaml`."""

from ditto.core.data import Json
from ditto.core.settings import McpServer
from ditto.core.workflow import named
from ditto.loader.mentions import Mentions
from ditto.system.yaml_reader import Document


def mcp_servers(specs: Json, document: Document) -> dict[str, McpServer]:
    mentions = Mentions(document, inputs=())
    return {
        name: McpServer(spec, tuple(named("secrets", mentions.of(spec, ("mcp_servers", name), secrets=True))))
        for name, spec in specs.items()
    }
