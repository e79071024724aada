// One task at full width, its input beside its answer, and the queue of those that wait for a person.

import { drawTurn } from "./conversation.js";
import { focusForm, openForm, taskControls } from "./decisions.js";
import { h } from "./dom.js";
import { identityOf } from "./drafts.js";
import { drawEvidence } from "./evidence.js";
import { iconButton, pill } from "./marks.js";
import { amend, chosen, go, link, page, prefer } from "./page.js";
import { awaited, drawAnswer, drawInput, liveOutput, missingTask, notices, spending } from "./panel.js";
import { empty, facts, passage, section, taskCard } from "./parts.js";
import { approveTheRest, isNarrowed, loadQueue, queueFilters } from "./queue.js";
import { button } from "./steering.js";
import { heldTask, isDecided, takeBack } from "./undo.js";
import { number } from "./words.js";

let queue = [];
let steppedTo = null; // the task that was reached without deciding anything

async function load(run) {
  const hadTask = page.route.task; // then this list may be older than the decision that closed it
  const found = await loadQueue(run);
  const first = found.tasks.find(({ address }) => !isDecided(address));
  if (page.route.view === "review" && !hadTask && !page.route.task && first) amend({ task: first.address });
  return found;
}

/** The address of the next or previous task that waits. The queue wraps around. */
function neighbour(by) {
  const at = queue.findIndex(({ address }) => address === page.route.task);
  const found = queue.at((Math.max(at, by > 0 ? -1 : 0) + by) % queue.length);
  return found?.address === page.route.task ? null : found?.address;
}

/** The task that was just decided has left the queue, but is still the one before the next. */
function step(by) {
  const { address, next } = chosen("decided", {});
  const [from, to] = by > 0 ? [address, next] : [next, address];
  const task = (address && (from ?? null) === (page.route.task ?? null) && to) || neighbour(by);
  if (!task) return;
  steppedTo = task;
  go({ task });
}

function moveOn(address, done, next) {
  steppedTo = null;
  page.choices.set("decided", { address, done, next });
  if (page.route.task === address) go({ task: next });
}

function lastDecision() {
  const { address, done } = chosen("decided", {});
  const back = address && [" ", h("a", { href: link({ task: address }) }, address)];
  const undo = () => {
    takeBack(address);
    go({ task: address });
    page.draw();
  };
  const canUndo = address && heldTask() === address;
  return h("p.decided.faint", { role: "status" }, done, back, canUndo && [" ", button("Undo", undo, { shortcut: "u" })]);
}

function position(task, total) {
  const at = queue.findIndex(({ address }) => address === task.address);
  return (
    total > 0 &&
    h(
      ".pager",
      iconButton("previous", "Previous in the queue", { onclick: () => step(-1) }),
      at < 0 ? `${number(total)} waiting` : `${number(at + 1)} of ${number(total)} waiting`,
      iconButton("next", "Next in the queue", { onclick: () => step(1) }),
    )
  );
}

function given(task) {
  const prompt = task.conversation.findLast((turn) => turn.role === "prompt");
  const parts = [
    drawInput(task, { isTall: true }),
    section("Prompt", passage(prompt?.text)),
    section("Action", !task.approval && passage(task.action)),
    section("After", task.after.length > 0 && h(".cards", task.after.map((each) => taskCard(each)))),
  ];
  return parts.some(Boolean) && h(".side.given", { key: "given" }, parts);
}

/** The style sheet shows one of these, according to where the focus is. */
function formKeys() {
  return [
    h("p.faint.outside", "Press Enter to fill this in, or j to go to the next task."),
    h("p.faint.within", "To leave this for later, press Esc and then j."),
  ];
}

function draw(found, task) {
  queue = found.tasks.filter(({ address }) => !isDecided(address));
  const total = found.total - (found.tasks.length - queue.length);
  const nothing = isNarrowed() ? "None of these items is waiting for you." : "Nothing is waiting for you.";
  if (!task) return h(".finished", empty(total ? "Loading…" : nothing), queueFilters(found), lastDecision());
  if (task.problem) return missingTask(task);
  const next = neighbour(1); // taken now, since a decided task has no place in the queue
  const controls = taskControls(task, (done) => moveOn(task.address, done, next));
  const hasForm = Boolean(openForm(task));
  const isWide = chosen("wide answer", false);
  const widen = { "aria-pressed": isWide, onclick: () => prefer("wide answer", !isWide) };
  const exchanges = task.conversation.filter((turn) => !["system", "prompt"].includes(turn.role));
  return h(
    "article.review",
    h(
      "header",
      h("h2", { tabindex: -1, "data-landing": "" }, task.address),
      pill(task.status),
      facts(spending(task)),
      lastDecision(),
      position(task, total),
      iconButton("fit", "Show only the answer, at full width", widen),
    ),
    queueFilters(found),
    h(
      ".sides",
      { key: identityOf(task), class: isWide && "alone", tabindex: 0, role: "group", "aria-label": "Input and answer" },
      given(task),
      h(
        ".side",
        notices(task),
        awaited(task),
        hasForm && h(".sheet.editor", controls, formKeys()),
        liveOutput(task),
        drawAnswer(task, { isTall: true }),
        section("Evidence", task.evidence.map(drawEvidence)),
        exchanges.length > 1 && section("Conversation", exchanges.map(drawTurn)),
      ),
    ),
    !hasForm && h("footer", h(".controls", controls), approveTheRest(queue, task)),
  );
}

/** A form is ready to type into, unless the person is stepping through the queue with keys that it would swallow. */
function onArrival() {
  document.querySelector(".view").scrollTo(0, 0);
  if (document.activeElement.matches(".search")) return; // the queue changes as a search is typed
  if (document.querySelector("form") && page.route.task !== steppedTo) focusForm();
  else document.querySelector(".sides")?.focus({ focusVisible: false, preventScroll: true });
}

function onKey(event) {
  if (event.key !== "Enter" || !event.target.matches("body, .sides, h2")) return;
  event.preventDefault();
  focusForm();
}

export const review = { load, draw, step, onArrival, onKey, holdsTask: true };
