"""The `mcp_servers` of `ditto.yaml`."""

from ditto.data import Json
from ditto.formats.yaml_reader import Document
from ditto.specs.references import ReferenceChecker
from ditto.workflow.references import named
from ditto.workflow.settings import McpServer


def mcp_servers(specs: Json, document: Document) -> dict[str, McpServer]:
    references = ReferenceChecker(document, inputs=())
    return {
        name: McpServer(spec, tuple(named("secrets", references.of(spec, ("mcp_servers", name), secrets=True))))
        for name, spec in specs.items()
    }
