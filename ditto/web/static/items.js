// A fan-out as a table. The search, the filters, the order and the page are in the address.

import { h } from "./dom.js";
import { icon, mark } from "./marks.js";
import { amend, go, page } from "./page.js";
import { PAGE, empty, linkTo, pager, statusChips } from "./parts.js";
import { source } from "./source.js";
import { cost, count, duration, spaced } from "./words.js";

const FIGURES = {
  cost: (text) => cost({ cost_usd: Number(text) }),
  duration: (text) => duration(Number(text)),
};
const FILTER_HELP = "Text to contain, =text to equal, or a comparison such as >5";

const isFilter = (name) => name.startsWith("where.");
const narrow = (changes) => amend({ ...changes, offset: null });
const cleared = () => Object.fromEntries(["q", "status", ...Object.keys(page.route).filter(isFilter)].map((name) => [name, null]));

async function load(run) {
  const fanOuts = await source.view(run, "fan_outs");
  if (!fanOuts.length) return { fanOuts };
  const of = page.route.of ?? fanOuts[0].address;
  const kept = Object.entries(page.route).filter(([name]) => isFilter(name) || ["q", "status", "sort"].includes(name));
  const at = async (offset) => ({ offset, ...(await source.items(run, { ...Object.fromEntries(kept), of, offset, limit: PAGE })) });
  const found = await at(Number(page.route.offset) || 0);
  return { fanOuts, of, ...(found.tasks.length || !found.offset ? found : await at(0)) };
}

function box(name, label, props) {
  const oninput = (event) => narrow({ [name]: event.target.value });
  return h("input", { type: "search", "aria-label": label, value: page.route[name] ?? "", oninput, ...props });
}

function chooser(fanOuts, of) {
  const onchange = (event) => go({ ...cleared(), of: event.target.value, sort: null, offset: null });
  const option = ({ address }) => h("option", { value: address, selected: address === of }, address);
  if (fanOuts.length === 1) return h("h2.name", of);
  return h("select", { "aria-label": "Fan-out", onchange }, fanOuts.map(option));
}

function heading(column) {
  const { sort } = page.route;
  const [order, next] = { [column]: ["ascending", `-${column}`], [`-${column}`]: ["descending", null] }[sort] ?? [null, column];
  const label = column.replace(/^(item|answer)\./, "");
  return h(
    "th",
    { key: column, scope: "col", "aria-sort": order, "data-column": column },
    h("button.plain", { type: "button", title: `Sort by ${column}`, onclick: () => narrow({ sort: next }) }, label, order && icon(order)),
    column !== "status" && box(`where.${column}`, `Filter by ${column}`, { placeholder: "Filter", title: FILTER_HELP, size: 1 }),
  );
}

function cell(task, column) {
  const text = task.cells[column];
  if (column === "key") return h("th", { scope: "row" }, h("a", linkTo(task), text));
  if (column === "status") return h("td", h(".state", mark(text), task.remark && !task.cells.error ? task.remark : spaced(text)));
  if (Object.hasOwn(FIGURES, column)) return h("td.figure", text && FIGURES[column](text));
  return h("td", { "data-column": column, class: text?.length > 60 && "long" }, h(".clamp", { dir: "auto" }, text));
}

function row(task, columns) {
  const onclick = ({ target }) => target.closest("a") || String(getSelection()) || go({ task: task.address });
  return h("tr", { key: task.address, onclick }, columns.map((column) => cell(task, column)));
}

function draw({ fanOuts, of, columns: own, columns_left_out: leftOut, counts, total, tasks, offset }) {
  if (!fanOuts.length) return empty("This run has no fan-out with items.");
  const isUsed = (column) => page.route[`where.${column}`] || tasks.some((task) => task.cells[column]);
  const columns = ["key", "status", ...own, ...["error", ...Object.keys(FIGURES)].filter(isUsed)];
  const isNarrowed = Object.keys(cleared()).some((name) => page.route[name]);
  return h(
    ".items",
    { "data-paged": "" },
    h(
      "header",
      chooser(fanOuts, of),
      box("q", "Search keys and content", { placeholder: "Search keys and content" }),
      statusChips(counts, page.route.status, (status) => narrow({ status })),
      isNarrowed && h("button.chip.clear", { type: "button", onclick: () => narrow(cleared()) }, icon("close"), "Clear"),
    ),
    h(
      ".sheet",
      h("table", h("thead", h("tr", columns.map(heading))), h("tbody", { key: offset }, tasks.map((task) => row(task, columns)))),
      !total && empty("No item matches."),
    ),
    h(
      "footer.faint",
      h("span", { role: "status" }, count(total, "item"), leftOut > 0 && `; an item's panel has ${count(leftOut, "more column")}`),
      pager({ offset, total }, PAGE, (to) => amend({ offset: to })),
    ),
  );
}

export const items = { load, draw, isOffered: (run) => run.has_items };
