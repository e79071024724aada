// Tasks and items by state.

import { h } from "./dom.js";
import { icon } from "./marks.js";
import { page } from "./page.js";
import { loadPage, pager, taskCard } from "./parts.js";
import { number } from "./words.js";

const COLUMNS = Object.entries({
  "To do": ["pending"],
  "At work": ["in_progress", "revising"],
  Waiting: ["awaiting_approval", "awaiting_answer", "waiting", "paused", "blocked"],
  "Waiting for Resume": ["approved", "answered"],
  Failed: ["failed", "partial"],
  Rejected: ["rejected"],
  Done: ["completed", "skipped"],
});
const ONLY_IF_USED = ["Waiting for Resume", "Rejected"];

function load(run) {
  const q = page.route.q ?? "";
  return Promise.all(COLUMNS.map(([title, states]) => loadPage(run, `column ${title}`, { status: states.join(), q })));
}

function column([title, [status]], found) {
  if (!found.total && ONLY_IF_USED.includes(title)) return null;
  return h(
    "section.column",
    { key: title, "aria-label": title, "data-status": status, "data-paged": "", class: !found.total && "vacant" },
    h("h3", icon(status), title, h("span.faint", number(found.total))),
    h(".cards", found.tasks.map((task) => taskCard(task))),
    pager(found),
  );
}

export const board = { load, draw: (pages) => h(".columns", COLUMNS.map((each, index) => column(each, pages[index]))) };
