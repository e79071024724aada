"""The `engine` of `ditto.yaml`."""

from pathlib import Path

from ditto.data import Json
from ditto.formats.yaml_reader import Document
from ditto.specs.validation import seconds
from ditto.workflow.settings import Temporal


def engine_of(spec: Json, home: Path, document: Document) -> Temporal | None:
    server = spec.get("temporal", {})
    if "address" not in server:
        return None
    tls = server.get("tls", "api_key_env" in server)
    given = tls if isinstance(tls, dict) else {}
    if ("cert" in given) != ("key" in given):
        document.report(("engine", "temporal", "tls"), "`cert` and `key` go together", at_key=True)
    located = {key: value if key == "server_name" else str(home / value) for key, value in given.items()}
    return Temporal(
        address=server["address"],
        namespace=server.get("namespace", "default"),
        key_variable=server.get("api_key_env"),
        tls=None if tls is False else located,
        queue=spec.get("queue", "ditto"),
        store=home / spec["store"] if "store" in spec else None,
        patience=seconds(spec.get("patience", 60)),
    )
