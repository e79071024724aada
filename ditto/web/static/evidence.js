// Why a result can be believed: checks, commands, changes and sign-offs.

import { h } from "./dom.js";
import { pill } from "./marks.js";
import { passage } from "./parts.js";
import { dotted, spaced } from "./words.js";

const VERDICTS = { pass: "completed", approved: "completed", fail: "failed", rejected: "rejected", blocked: "blocked" };

const verdict = (word) => pill(VERDICTS[word] ?? "pending", word);
const tag = (text) => h("span.tag", text);
const aside = (...parts) => h("span.faint", dotted(...parts));

// Each gives a heading and a body.
const KINDS = new Map(
  Object.entries({
    approval: (each) => [[verdict(each.verdict), h("span.name", each.corrected ? "as corrected" : "as shown")]],
    file: (each) => [[tag("file"), h("code.name", each.path), aside(each.sha256.slice(0, 12))]],
    check: (each) => [
      [verdict(each.verdict), h("code.name", each.check), aside(each.kind, each.round && `round ${each.round}`)],
      passage(each.output),
    ],
    command: (each) => [
      [pill(each.exit_code ? "failed" : "completed", `exit ${each.exit_code}`), h("code.name", each.command)],
      passage(each.output),
    ],
    change: (each) => change(each.path, each.status, diffLines(each.diff ?? "")),
    contract: (each) => [tag("contract"), passage(each.text)],
    denial: (each) => [tag("sandbox"), passage(each.text)],
    undone: (each) => [tag("undone"), passage(each.text)],
    ignored: (each) => [tag("ignored"), passage(each.text)],
    unchanged: (each) => [tag("unchanged"), passage(each.text)],
    model: (each) => [[tag("answered by"), h("code.name", each.model)]],
    escalation: (each) => [
      [tag("escalated"), h("code.name", `${each.model} → ${each.to}`), aside(each.cause)],
      passage(each.reason),
    ],
    winner: (each) => [[tag("winner"), h("span.name", `candidate ${each.candidate}`)], passage(each.reason)],
  }),
);

function unknown({ type, ...fields }) {
  const lines = Object.entries(fields).map(([name, value]) => `${spaced(name)}: ${value}`);
  return [tag(spaced(type)), passage(lines.join("\n"))];
}

/** Before the first hunk, a line that begins with + or - names a file. */
function diffLines(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  const first = lines.findIndex((line) => line.startsWith("@@"));
  const kinds = { "+": "added", "-": "removed", "@": "hunk" };
  return lines
    .slice(Math.max(0, first))
    .filter(Boolean)
    .map((text) => ({ text, kind: first >= 0 && kinds[text[0]] }));
}

function change(path, status, lines) {
  const howMany = (kind) => lines.filter((line) => line.kind === kind).length;
  const drawLine = ({ text, kind }) => h("span", { class: kind }, `${text}\n`);
  return [
    [tag(status), h("code.name", path), aside(`+${howMany("added")} −${howMany("removed")}`)],
    lines.length > 0 && h("pre.diff", { tabindex: 0 }, lines.map(drawLine)),
  ];
}

export function drawEvidence(each) {
  const [heading, body] = (KINDS.get(each.type) ?? unknown)(each);
  return h(".exhibit", { "data-evidence": each.type }, h("header", heading), body);
}
