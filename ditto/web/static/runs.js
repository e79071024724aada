// The list of runs.

import { h } from "./dom.js";
import { pill } from "./marks.js";
import { choose, chosen, link } from "./page.js";
import { empty, pager } from "./parts.js";
import { cost, duration, moment, tokens } from "./words.js";

const PAGE = 50;
const HEADINGS = ["Workflow", "Status", "Started", "Took", "Tokens", "Cost"];

function row(run) {
  return h(
    "a.run",
    { key: run.run_id, href: link({ run: run.run_id }) },
    h("span.name", h("b", run.workflow), h("code", run.run_id)),
    h("span", pill(run.status)),
    [moment(run.started), duration(run.duration), tokens(run), cost(run)].map((text) => h("span.faint", text)),
  );
}

export function drawRuns(runs) {
  if (!runs.length) return empty("No runs yet. Start one with ", h("code", "ditto run FILE"), " and it appears here.");
  const wanted = chosen("filter", "").toLowerCase();
  const matching = runs.filter((run) => `${run.workflow} ${run.run_id} ${run.status}`.toLowerCase().includes(wanted));
  const [name, label] = [`runs ${wanted}`, "Filter by workflow, id or status"];
  const offset = chosen(name, 0) < matching.length ? chosen(name, 0) : 0;
  const oninput = (event) => choose("filter", event.target.value);
  return h(
    "main.runs",
    h("header", h("h1", "Runs"), h("input", { type: "search", placeholder: label, "aria-label": label, oninput })),
    h(
      ".sheet",
      h(".run.headings", HEADINGS.map((text) => h("span", text))),
      matching.slice(offset, offset + PAGE).map(row),
      !matching.length && empty("No run matches."),
    ),
    pager({ name, offset, total: matching.length }, PAGE),
  );
}
