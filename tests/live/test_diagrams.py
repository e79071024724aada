"""The real drawing tools take our diagrams, whatever the titles hold."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.live

TITLES = [
    'Say "hi" \\ <b>&amp;</b> \\N',
    "a]b) --> c; %% d # e",
    "`tick` {brace} |bar| 世界 😀",
    "click t0 call alert()",
    "two\nlines",
]
PARSE = """
import { JSDOM } from "jsdom";
import { readFileSync } from "node:fs";
globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");
const text = readFileSync(0, "utf8");
await mermaid.parse(text);
const { db } = await mermaid.mermaidAPI.getDiagramFromText(text);
console.log(db.getVertices().size, db.getEdges().length);
"""


def drawn(project, style):
    tasks = [{"id": f"t-{n}", "title": title, "value": 1} for n, title in enumerate(TITLES)]
    project.write(
        "w.yaml",
        json.dumps({"tasks": [*tasks, {"id": "end", "tasks": [{"id": "graph", "value": 1}]}]}, ensure_ascii=False),
    )
    return project.ditto("plan", "w.yaml", "--format", style).raw


def test_graphviz(project):
    svg = subprocess.run(["dot", "-Tsvg"], input=drawn(project, "dot"), capture_output=True, check=True).stdout
    shown = [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert {" ".join(title.split()) for title in TITLES} <= set(shown)


def test_mermaid(project):
    subprocess.run(
        ["npm", "install", "--prefix", project.folder, "--no-audit", "--no-fund", "mermaid@11", "jsdom@24"],
        check=True,
        capture_output=True,
    )
    parsed = subprocess.run(
        ["node", project.write("parse.mjs", PARSE)], input=drawn(project, "mermaid"), capture_output=True
    )
    assert parsed.stdout.split() == [b"7", b"6"], parsed.stderr.decode()
    for edges, status in ((500, 0), (501, 1)):  # the limit that ditto keeps to
        graph = "flowchart TD\n" + "".join(f"  a --> b{n}\n" for n in range(edges))
        parsed = subprocess.run(["node", project / "parse.mjs"], input=graph, capture_output=True, text=True)
        assert (parsed.returncode, "Edge limit exceeded" in parsed.stderr) == (status, bool(status))
