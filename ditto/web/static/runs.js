// The list of runs.

import { h } from "./dom.js";
import { pill } from "./marks.js";
import { amend, linkOf, page } from "./page.js";
import { empty, pager } from "./parts.js";
import { cost, duration, moment, tokens } from "./words.js";

const PAGE = 50;
const HEADINGS = ["Workflow", "Status", "Started", "Took", "Tokens", "Cost"];

function row(run) {
  return h(
    "a.run",
    { key: run.run_id, href: linkOf({ run: run.run_id }) },
    h("span.name", h("b", run.workflow), h("code", run.run_id)),
    h("span", pill(run.status)),
    [moment(run.started), duration(run.duration), tokens(run), cost(run)].map((text) => h("span.faint", text)),
  );
}

export function drawRuns(runs) {
  if (!runs.length) return empty("No runs yet. Start one with ", h("code", "ditto run FILE"), " and it appears here.");
  const value = page.route.filter ?? "";
  const wanted = value.toLowerCase();
  const matching = runs.filter((run) => `${run.workflow} ${run.run_id} ${run.status}`.toLowerCase().includes(wanted));
  const label = "Filter by workflow, id or status";
  const offset = page.route.offset < matching.length ? Number(page.route.offset) : 0;
  const oninput = (event) => amend({ filter: event.target.value, offset: null });
  const search = h("input", { type: "search", placeholder: label, "aria-label": label, value, oninput });
  return h(
    "main.runs",
    { "data-paged": "" },
    h("header", h("h1", "Runs"), search),
    h(
      ".sheet",
      h(".run.headings", HEADINGS.map((text) => h("span", text))),
      matching.slice(offset, offset + PAGE).map(row),
      !matching.length && empty("No run matches."),
    ),
    pager({ offset, total: matching.length }, PAGE, (to) => amend({ offset: to })),
  );
}
