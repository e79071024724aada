// One task or item in full, beside the view.

import { coloured } from "./colours.js";
import { drawContent, extent } from "./content.js";
import { drawTurn } from "./conversation.js";
import { strandedDrafts, taskControls } from "./decisions.js";
import { h } from "./dom.js";
import { identityOf } from "./drafts.js";
import { drawEvidence } from "./evidence.js";
import { stopFollowing } from "./following.js";
import { icon, iconButton, mark, pill, progress } from "./marks.js";
import { choose, chosen, go, link, linkOf, page } from "./page.js";
import {
  artifactLink, empty, facts, failure, loadPage, pager, passage, section, statusChips, taskCard,
} from "./parts.js";
import { source } from "./source.js";
import { button } from "./steering.js";
import { cost, dotted, duration, moment, number, spaced } from "./words.js";

export async function loadTask(run, address) {
  try {
    const task = await source.task(run, address, extent(address));
    const wanted = chosen(`status ${address}`, "");
    const status = task.inside?.[wanted] ? wanted : "";
    const children = task.inside && (await loadPage(run, `inside ${address} ${status}`, { parent: address, status }));
    return { ...task, children, filter: status };
  } catch (error) {
    return { address, problem: error.message };
  }
}

export function drawTask(task) {
  const parents = task.parents?.map((address) => h("a", { href: link({ task: address }) }, address));
  return h(
    "aside.panel",
    { key: identityOf(task), "aria-label": "Task" },
    h(
      "header",
      h(
        "div",
        parents?.length > 0 && h("nav.faint", { "aria-label": "Parents" }, "in ", parents),
        h("h2", { tabindex: -1, "data-landing": "" }, task.title ?? task.name ?? task.address),
      ),
      task.status && pill(task.status),
      iconButton("fit", "Open at full width", { onclick: () => go({ view: "review" }) }),
      iconButton("close", "Close", { onclick: () => go({ task: null }) }),
    ),
    h(".body", task.problem ? missingTask(task) : body(task)),
  );
}

export function missingTask(task) {
  const replacement = task.isReplaced && [" ", button("Show the row that is here now", stopFollowing)];
  return h(".missing", empty(task.problem, replacement), strandedDrafts(task));
}

function body(task) {
  const others = task.after.filter((each) => !task.blocked_by.some(({ address }) => address === each.address));
  return [
    facts({
      Id: task.title && task.name,
      Kind: spaced(task.kind),
      Agent: task.agent,
      Worker: task.workers.join(", "),
      Took: task.duration && duration(task.duration),
      ...spending(task),
    }),
    notices(task),
    decision(task),
    section("Waits for", cards(task.blocked_by)),
    task.children && inside(task),
    liveOutput(task),
    !task.approval && drawAnswer(task),
    section("Evidence", task.evidence.map(drawEvidence)),
    section("Artifacts", task.artifacts.map(artifactLink)),
    section("Conversation", task.conversation.map(drawTurn)),
    section("Action", !task.approval && passage(task.action)),
    section("Stderr", passage(task.stderr)),
    drawInput(task),
    section("Attempts", task.attempts.map(attempt)),
    section("After", cards(others)),
  ];
}

export function spending({ model, usage }) {
  return {
    Model: model,
    "Tokens in / out": usage.calls && `${number(usage.input_tokens)} / ${number(usage.output_tokens)}`,
    Cost: usage.calls && cost(usage),
  };
}

export function notices({ status, reason, will_skip: willSkip, errors, approval, question }) {
  const misfit = question?.problem && `An earlier answer was not accepted: ${question.problem}`;
  const notes = [willSkip ? "This task will be skipped." : reason, misfit, ...(approval?.notes ?? [])].filter(Boolean);
  return [
    notes.map((note) => h(".banner", { "data-status": status }, icon(status), h("p.speech", note))),
    errors.map((error) => failure(error)),
  ];
}

export function liveOutput({ live }) {
  const titles = { reply: "Reply so far", stdout: "Output so far", stderr: "Stderr so far" };
  return live.map(({ stream, text, cut }) =>
    section(
      titles[stream],
      cut && h("p.faint", "Only the end is shown until the task has finished."),
      text && h(".live", { tabindex: 0 }, h("pre", coloured(text))),
    ),
  );
}

function drawPart(task, part, title, options) {
  const loadWhole = async () => (await source.task(page.run.run_id, task.address, { whole: true }))[part];
  return drawContent(title, task[part], { owner: task.address, loadWhole, ...options });
}

export const drawInput = (task, options) => drawPart(task, "input", "Item", options);

export function drawAnswer(task, options) {
  return drawPart(task, "answer", task.is_corrected ? "Corrected output" : "Output", options);
}

/** What a person is asked, apart from the result itself: a question, an action, or changes to files. */
export function awaited({ approval, question }) {
  return [
    question?.asker && h("p.faint", `${question.asker} asks:`),
    question && h("p.speech.question", question.text),
    approval?.editable === null && section("Will run", passage(approval.shown)),
    approval && section("Changes", approval.diffs.map((diff) => drawEvidence({ type: "change", ...diff }))),
  ];
}

/** The controls have the same parent whatever the task's state, so that an open form keeps its focus. */
function decision(task) {
  const { approval, question, status } = task;
  if (!approval && !question) return h("section.bare", { key: "decision" }, taskControls(task));
  const asked = approval?.editable === null ? "Approve before it runs" : "Approve this result";
  return h(
    "section.approval",
    { key: "decision", "aria-label": question ? "Question" : "Approval", "data-status": status },
    h("h3", question ? "A question for you" : asked),
    approval && drawAnswer(task),
    awaited(task),
    taskControls(task),
  );
}

function cards(tasks) {
  return tasks.length > 0 && h(".cards", tasks.map((task) => taskCard(task, task.name)));
}

function inside({ address, kind, inside: counts, children, filter }) {
  const table = linkOf({ run: page.route.run, view: "items", of: address });
  return section(
    kind === "for_each" ? "Items" : "Tasks",
    progress(counts),
    statusChips(counts, filter, (status) => choose(`status ${address}`, status)),
    kind === "for_each" && h("a.more", { href: table }, "Search and sort them in a table"),
    pager(children),
    cards(children.tasks),
  );
}

function attempt({ started, ended, outcome, error }, index) {
  const took = ended && duration((new Date(ended) - new Date(started)) / 1000);
  return h(
    ".attempt",
    mark({ revised: "revising", withdrawn: "skipped" }[outcome] ?? outcome ?? "pending"),
    h("span.name", `${index + 1}. ${outcome ?? "not ended"}`),
    h("span.faint", dotted(moment(started), took)),
    error && h("span.note", error),
  );
}
