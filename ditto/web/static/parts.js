// Pieces that several views use.

import { coloured } from "./colours.js";
import { h } from "./dom.js";
import { counted, icon, iconButton, mark, present } from "./marks.js";
import { choose, chosen, link, page } from "./page.js";
import { source } from "./source.js";
import { dotted, duration, number, size } from "./words.js";

export const PAGE = 40;

/** What makes an element a link to a task. */
export function linkTo({ address, status }) {
  const [href, isShown] = [link({ task: address }), address === page.route.task];
  return { key: address, href, "data-task": address, "data-status": status, "aria-current": isShown };
}

export function taskCard(task, label = task.address) {
  const note = task.remark ?? dotted(task.title, task.agent);
  return h(
    "a.task",
    linkTo(task),
    mark(task.status),
    h("span.name", { title: label }, label),
    h("span.faint", task.duration && duration(task.duration)),
    note && h("span.note", { title: note }, note),
  );
}

/** The page of tasks that a person has turned to, or the last if the list has since shrunk. */
export async function loadPage(run, name, query) {
  const at = async (offset) => ({ name, offset, ...(await source.tasks(run, { ...query, offset, limit: PAGE })) });
  const found = await at(chosen(name, 0));
  return found.tasks.length || !found.offset ? found : at(Math.max(0, Math.ceil(found.total / PAGE) - 1) * PAGE);
}

export function pager({ name, offset, total }, length = PAGE, turn = (to) => choose(name, to)) {
  const [before, end] = [Math.max(0, offset - length), Math.min(offset + length, total)];
  return (
    total > length &&
    h(
      ".pager",
      iconButton("previous", "Previous page", { "data-turn": -1, disabled: !offset, onclick: () => turn(before) }),
      `${number(offset + 1)}–${number(end)} of ${number(total)}`,
      iconButton("next", "Next page", { "data-turn": 1, disabled: end === total, onclick: () => turn(end) }),
    )
  );
}

/** Buttons that narrow a list to one state. Pressing the one in force picks "". */
export function statusChips(counts, picked, pick) {
  const chip = (status) =>
    h(
      "button.chip",
      {
        key: status,
        "data-status": status,
        "aria-pressed": status === picked,
        onclick: () => pick(status === picked ? "" : status),
      },
      icon(status),
      counted(status, counts[status] ?? 0),
    );
  return h(".buttons", present({ ...counts, [picked]: 1 }).map(chip));
}

export function section(title, ...content) {
  const hasContent = content.flat().some(Boolean);
  return hasContent && h("section", { key: title, "aria-label": title }, h("h3", title), content);
}

/** What may be long enough to scroll is reached by Tab, so that the arrow keys can scroll it. */
export const scrolling = (text) => ({ tabindex: (text.length > 400 || text.split("\n").length > 5) && 0 });
export const passage = (text) => text && h("pre", scrolling(text), coloured(text));
export const empty = (...text) => h("p.empty", text);

export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return h("dl.facts", known.map(([name, value]) => h("div", { key: name }, h("dt", name), h("dd", value))));
}

export function failure({ code, message }, where) {
  const status = code === "REJECTED" ? "rejected" : "failed";
  return h(".failure", { "data-status": status }, h("header", icon(status), h("b", code), where), passage(message));
}

export function artifactLink({ name, size: bytes }) {
  const href = source.artifact(page.run.run_id, name);
  return h(
    "a.artifact",
    { key: name, href, download: name.split("/").at(-1) },
    icon("download"),
    h("span.name", name),
    h("span.faint", dotted(size(bytes), !href && "too large for this file")),
  );
}
