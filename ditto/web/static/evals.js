// An eval's report: its checks, its scores, and the cases side by side.

import { h } from "./dom.js";
import { scoreChart } from "./eval_chart.js";
import { icon, pill } from "./marks.js";
import { choose, chosen, link } from "./page.js";
import { empty, pager, section } from "./parts.js";
import { source } from "./source.js";
import { count, number } from "./words.js";

const PAGE = 25;
const FILTERS = {
  Changed: (row) => row.better || row.worse,
  Worse: (row) => row.worse,
  Better: (row) => row.better,
  Failed: (row) => row.answers.flat().some((answer) => answer.failed),
  All: () => true,
};

const statusOf = (isGood) => (isGood ? "completed" : "failed");

function verdict({ passed, checks, notes }) {
  const lines = checks.map(({ name, problem }) =>
    h("li", { "data-status": statusOf(!problem) }, icon(statusOf(!problem)), problem ?? name),
  );
  return h(
    ".verdict",
    h("header", pill(statusOf(passed), passed ? "The eval passed" : "The eval failed")),
    h("ul", notes.map((note) => h("li.faint", note)), lines),
  );
}

function table([title, [headings, ...rows]]) {
  const head = h("tr", headings.map((text) => h("th", { scope: "col" }, text)));
  const body = rows.map((row) => h("tr", row.map((text, n) => (n ? h("td", text) : h("th", { scope: "row" }, text)))));
  return section(title, h(".sheet.grid", { tabindex: 0 }, h("table", h("thead", head), h("tbody", body))));
}

function scoreTag({ task, value, note }, [name, { is_rate: isRate }]) {
  const text = value === null ? "not run" : number(value);
  const shown = isRate && value !== null ? pill(statusOf(value), name) : h("span.tag", `${name} ${text}`);
  return h("a.score", { href: task && link({ task }) }, shown, note && h("span.faint", note));
}

function answerCell({ task, text, failed, scores }, names) {
  return h(
    ".answer",
    h("a", { href: task && link({ task }), "data-task": task, "data-status": failed && "failed" }, h("pre", text)),
    h(".scores", scores.map((score, index) => scoreTag(score, names[index]))),
  );
}

function caseRow({ key, columns, answers }, variants) {
  const about = Object.entries(columns).map(([name, text]) => h("p", h("span.faint", `${name} `), text));
  const cells = Object.entries(variants).map(([name, { scores }], index) =>
    h(".variant", h("span.faint", name), answers[index].map((each) => answerCell(each, Object.entries(scores)))),
  );
  return h(".case", { key }, h(".about", h("b", key), about), cells);
}

function caseList(cases, { variants, comparisons }) {
  const names = comparisons.length ? Object.keys(FILTERS) : ["Failed", "All"];
  const filter = chosen("cases", cases.some(FILTERS.Changed) ? "Changed" : "All");
  const [rows, name] = [cases.filter(FILTERS[filter]), `cases ${filter}`];
  const offset = chosen(name, 0) < rows.length ? chosen(name, 0) : 0;
  const button = (each) =>
    h(
      "button",
      { "aria-pressed": each === filter, onclick: () => choose("cases", each) },
      each,
      h("span.faint", number(cases.filter(FILTERS[each]).length)),
    );
  return section(
    "Cases",
    h(".buttons", names.map(button)),
    h(
      ".sheet.cases",
      { style: { "--variants": Object.keys(variants).length } },
      rows.slice(offset, offset + PAGE).map((row) => caseRow(row, variants)),
      !rows.length && empty(`None of the ${count(cases.length, "case")}.`),
    ),
    pager({ name, offset, total: rows.length }, PAGE),
  );
}

function draw({ report, tables, confusion, cases }) {
  if (!report) return empty("The report appears when every case has been scored.");
  const variants = Object.values(report.variants);
  const isMeasured = (score) => variants.every((each) => each.scores[score].mean !== null);
  const scores = Object.keys(variants[0].scores).filter(isMeasured);
  return h(
    ".eval",
    verdict(report),
    h(".tiles", scores.map((score) => scoreChart(score, report.variants))),
    tables.map(table),
    confusion.length > 0 && h(".tiles", confusion.map(table)),
    caseList(cases, report),
  );
}

// A report does not change until its run does, and it may hold thousands of cases.
let latest = {};

async function load(run, revision) {
  const isStale = latest.run !== run || latest.revision !== revision;
  if (isStale) latest = { run, revision, data: await source.view(run, "eval") };
  return latest.data;
}

export const evaluation = { load, draw, isOffered: (run) => run.is_eval };
