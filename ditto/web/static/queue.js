// Which tasks are in the review queue: the filters that narrow it, and the buttons that approve many at once.

import { h } from "./dom.js";
import { draftsOf, followMoves } from "./drafts.js";
import { cleared, narrowing } from "./items.js";
import { go, page } from "./page.js";
import { source } from "./source.js";
import { button, steer } from "./steering.js";
import { isDecided } from "./undo.js";
import { count, number } from "./words.js";

const WAITING = ["awaiting_approval", "awaiting_answer"];
const EFFECTS = ["new", "changed", "unchanged"];
const LONGEST_QUEUE = 2000;

export const isNarrowed = () => narrowing().length > 0 || Boolean(page.route.effect);

/** The fan-out whose table narrows the queue. A search alone covers the whole run, unless one was chosen. */
async function narrowedTable(run) {
  if (!narrowing().length) return null;
  const usesColumns = page.route.sort || narrowing().some(([name]) => name !== "q");
  return page.route.of ?? (usesColumns && (await source.view(run, "fan_outs"))[0]?.address);
}

/** The tasks that wait, and those of them that would leave their file as it is, whichever effect is picked. */
export async function loadQueue(run) {
  const { status: picked, ...filters } = Object.fromEntries(narrowing());
  const status = WAITING.filter((each) => picked?.split(",").includes(each) ?? true).join(",");
  if (!status) return { tasks: [], total: 0, effects: {}, unchanged: [] };
  const of = await narrowedTable(run);
  const query = { ...filters, ...(of && { of, sort: page.route.sort ?? "" }), status, limit: LONGEST_QUEUE };
  const found = await source.tasks(run, { ...query, effect: page.route.effect ?? "" });
  followMoves(found.tasks);
  const unchanged = found.effects.unchanged ? (await source.tasks(run, { ...query, effect: "unchanged" })).tasks : [];
  return { ...found, of, unchanged };
}

function filterInWords() {
  const label = (name) => (name === "q" ? "search" : name.replace("where.", ""));
  return narrowing().map(([name, text]) => `${label(name)} “${text}”`).join(", ");
}

function filterNotice({ of }) {
  const clear = h("button.chip", { type: "button", onclick: () => go({ ...cleared(), effect: null }) }, "Review all");
  return narrowing().length > 0 && h("p", `Only items ${of ? `of ${of} ` : ""}with ${filterInWords()} `, clear);
}

/** Pressing the chip that is in force shows every task again. */
function effectChips({ effects }) {
  const picked = page.route.effect;
  const offered = EFFECTS.filter((effect) => effects[effect] || effect === picked);
  const chip = (effect) => {
    const onclick = () => go({ effect: effect !== picked && effect, task: null });
    const props = { key: effect, type: "button", "aria-pressed": effect === picked, onclick };
    return h("button.chip", props, `${number(effects[effect] ?? 0)} ${effect}`);
  };
  const label = "What approval would do to each file";
  return offered.length > 0 && h(".buttons", { role: "group", "aria-label": label }, "Files:", offered.map(chip));
}

export function queueFilters(found) {
  const parts = [effectChips(found), approveUnchanged(found), filterNotice(found)];
  return parts.some(Boolean) && h(".filters", parts);
}

/** Tasks that have a draft are left out. Each approval counts only for the version that was listed. */
function approveMany(label, shortcut, tasks, description) {
  const chosen = tasks.filter((each) => !draftsOf(each).length);
  if (!chosen.length) return null;
  const items = count(chosen.length, "item");
  const subjects = Object.fromEntries(chosen.map((each) => [each.address, each.subject]));
  const onDone = () => {
    page.choices.set("decided", { done: `Approved ${items}` });
    go({ task: null });
  };
  const group = narrowing().length ? ` with ${filterInWords()}` : "";
  const spared = chosen.length < tasks.length ? " Those with an unsent draft stay." : "";
  const question = `Approve ${items}${group}${description}?${spared}`;
  const approve = () => confirm(question) && steer("approve_all", { subjects }, onDone);
  return button(`${label} (${number(chosen.length)})`, approve, { shortcut });
}

function approveUnchanged({ unchanged }) {
  const tasks = unchanged.filter(({ address }) => !isDecided(address));
  return !source.onlyRun && approveMany("Approve the unchanged", "Shift+U", tasks, " that will change no file");
}

/** The tasks in the queue that are the same step of the same fan-out as this one. */
export function approveTheRest(queue, task) {
  const stepOf = (address) => address.replace(/\[.*\]/s, "[]");
  const alike = queue.filter((each) => each.subject && stepOf(each.address) === stepOf(task.address));
  const isOffered = task.actions.includes("approve") && alike.length > 1;
  return isOffered && approveMany("Approve the rest", "Shift+A", alike, ", seen or not");
}
