// A fan-out as a table. The search, the filters, the order and the page are in the address.

import { h } from "./dom.js";
import { icon, mark, statusInWords } from "./marks.js";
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
const isNarrowing = (name) => isFilter(name) || name === "q" || name === "status";
export const narrowing = () => Object.entries(page.route).filter(([name]) => isNarrowing(name));
export const cleared = () => Object.fromEntries(narrowing().map(([name]) => [name, null]));

async function load(run) {
  const fanOuts = await source.view(run, "fan_outs");
  if (!fanOuts.length) return { fanOuts };
  const of = page.route.of ?? fanOuts[0].address;
  const query = { ...Object.fromEntries(narrowing()), of, sort: page.route.sort ?? "", limit: PAGE };
  const at = async (offset) => ({ offset, ...(await source.items(run, { ...query, offset })) });
  const found = await at(Number(page.route.offset) || 0);
  return { fanOuts, of, ...(found.tasks.length || !found.offset ? found : await at(0)) };
}

function box(name, label, props) {
  const oninput = (event) => narrow({ [name]: event.target.value });
  return h("input", { type: "search", "aria-label": label, value: page.route[name] ?? "", oninput, ...props });
}

function chooser(fanOuts, of) {
  const onchange = (event) => go({ ...cleared(), of: event.target.value, sort: null, offset: null });
  const option = (address) => h("option", { value: address, selected: address === of }, address);
  const addresses = [...new Set([...fanOuts.map((each) => each.address), of])];
  if (addresses.length === 1) return h("h2.name", of);
  return h("select", { "aria-label": "Fan-out", onchange }, addresses.map(option));
}

function heading(column) {
  const order = { [column]: "ascending", [`-${column}`]: "descending" }[page.route.sort];
  const onclick = () => narrow({ sort: order ? order === "ascending" && `-${column}` : column });
  const filter = { placeholder: "Filter", title: FILTER_HELP, size: 1 };
  const label = column.replace(/^(item|answer)\./, "");
  return h(
    "th",
    { key: column, scope: "col", "aria-sort": order, "data-column": column },
    h("button.plain", { type: "button", title: `Sort by ${column}`, onclick }, label, order && icon(order)),
    column !== "status" && box(`where.${column}`, `Filter by ${column}`, filter),
  );
}

/** What a person decided says more than "completed". */
function state({ decision, remark, cells }, status) {
  if (status === "rejected") return h(".state", mark(status), status);
  if (["approved", "answered"].includes(status)) return h(".state", mark(status), statusInWords(status, decision));
  if (decision && status === "completed") return h(".state", mark(status), decision);
  return h(".state", mark(status), (!cells.error && remark) || spaced(status));
}

function cell(task, column) {
  const text = task.cells[column];
  if (column === "key") return h("th", { scope: "row" }, h("a", linkTo(task), text));
  if (column === "status") return h("td", state(task, text));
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
  const clear = h("button.chip", { type: "button", onclick: () => narrow(cleared()) }, icon("close"), "Clear");
  const body = h("tbody", { key: offset }, tasks.map((task) => row(task, columns)));
  const hidden = leftOut > 0 && `; an item's panel has ${count(leftOut, "more column")}`;
  return h(
    ".items",
    { "data-paged": "" },
    h(
      "header",
      chooser(fanOuts, of),
      statusChips(counts, page.route.status, (status) => narrow({ status })),
      narrowing().length > 0 && clear,
    ),
    h(
      ".sheet",
      h("table", h("thead", h("tr", columns.map(heading))), body),
      !total && empty("No item matches."),
    ),
    h(
      "footer.faint",
      h("span", { role: "status" }, count(total, "item"), hidden),
      pager({ offset, total }, PAGE, (to) => amend({ offset: to })),
    ),
  );
}

export const items = { load, draw, isOffered: (run) => run.has_items };
