// The buttons and forms that decide something about one task.

import { h } from "./dom.js";
import { discard, draftsLeftAt, draftsOf, followMoves, identityOf, keep } from "./drafts.js";
import { drawField } from "./fields.js";
import { chosen, page, prefer } from "./page.js";
import { passage } from "./parts.js";
import { openedForms } from "./reload.js";
import { button, forgetRefusal, refusal, steer } from "./steering.js";
import { hold, takeBack } from "./undo.js";
import { spaced } from "./words.js";

const UNSENT_CHANGES =
  "Not approved, because you have changes that you have not sent. " +
  "Press Continue to finish and send them, or Discard and then Approve to accept the original.";

const textField = (required) => [{ name: "", control: "text", required, options: [], value: "" }];

// `request` makes an action's fields from the text of the form's fields, by name.
const FORMS = {
  edit: {
    action: "approve",
    label: "Corrected result",
    verb: "Approve with changes",
    done: "Corrected and approved",
    fields: (task) => task.approval.fields,
    request: (fields) => ({ fields }),
  },
  reject: {
    action: "reject",
    label: "Reason",
    verb: "Reject",
    done: "Rejected",
    fields: () => textField(false),
    request: (values) => ({ reason: values[""] }),
  },
  feedback: {
    action: "feedback",
    label: "What should change?",
    verb: "Send feedback",
    done: "Sent back",
    fields: () => textField(true),
    request: (values) => ({ text: values[""] ?? "" }),
  },
  answer: {
    action: "answer",
    label: "Your answer",
    verb: "Send the answer",
    done: "Answered",
    fields: (task) => task.question.fields,
    request: (fields) => ({ fields }),
  },
};

let drawnTask = null; // the one whose controls were drawn last
let onScreen = null; // the open form, as last drawn while it could be sent: {key, name, subject, fields}

const formKey = (task) => `form ${page.run.run_id} ${identityOf(task)}`;

function canOpen(task, name) {
  const isAction = name === "edit" && task.approval?.editable === null;
  return task.actions.includes(FORMS[name].action) && !isAction;
}

/**
 * A form is open if it was asked for and has not been closed. Failing that, a question's is.
 * Once on the screen it stays, whatever becomes of the task, since a person may be typing in it.
 */
export function openForm(task) {
  if (onScreen?.key === formKey(task)) return onScreen.name;
  const wanted = openedForms.get(formKey(task));
  return [wanted, "answer"].find((name) => name && canOpen(task, name));
}

export function focusForm() {
  const form = document.querySelector("form");
  const picked = form?.querySelector(".field")?.querySelector("input:checked");
  (picked ?? form?.querySelector("input, textarea, select, button"))?.focus();
}

/** Closes the open form, and keeps its draft. Returns whether there was one. */
export function closeForm() {
  const form = document.querySelector('form:not([data-form="answer"])');
  if (form) show(drawnTask, "");
  return Boolean(form);
}

function show(task, name) {
  onScreen = null;
  if (name) takeBack(task.address);
  openedForms.set(formKey(task), name);
  forgetRefusal(task.address);
  page.draw();
  if (document.querySelector("form")) focusForm();
  else document.querySelector("[data-landing]")?.focus();
}

/** `onDecided` is told, in words, what was done. With it, the buttons have keys, and a decision can be undone. */
export function taskControls(task, onDecided) {
  const { address, actions, subject } = task;
  const decide = (action, fields, done, tidy) => {
    if (address !== page.route.task) return; // the person has moved on, and the page is about to
    steer(action, { task: address, subject, ...fields }, () => {
      tidy?.();
      onScreen = null;
      openedForms.delete(formKey(task));
      onDecided?.(done);
    });
  };
  const decideAtAStroke = (action, done) => {
    if (!onDecided || address !== page.route.task) return decide(action, {}, done);
    hold(action, { task: address, subject });
    return onDecided(done);
  };
  followMoves([task]);
  drawnTask = task;
  const name = openForm(task);
  remember(task, name);
  const keyed = (label, act, key, kind) => button(label, act, { kind, shortcut: onDecided && key });
  const opener = (form, label, key) =>
    canOpen(task, form) && button(label, () => show(task, form), { shortcut: onDecided && key, opens: true });
  const isEdited = draftsOf(task).some((draft) => draft.form === "edit");
  const approve = () =>
    isEdited ? prefer("refusal", { place: address, message: UNSENT_CHANGES }) : decideAtAStroke("approve", "Approved");
  const skip = () => confirm(`Skip ${address}? The run goes on without it.`) && steer("skip", { task: address });
  const resume = () => steer("resume", { from: address });
  const again = () => confirm(`Run ${address} again, and the tasks that depend on it?`) && resume();
  const buttons = [
    actions.includes("approve") && keyed("Approve", approve, "a", "primary"),
    opener("edit", "Edit", "e"),
    opener("feedback", "Give feedback", "f"),
    actions.includes("reject") && keyed("Reject", () => decideAtAStroke("reject", "Rejected"), "r", "danger"),
    opener("reject", "Reject with a reason", "Shift+R"),
    actions.includes("skip") && button("Skip", skip),
    actions.includes("resume") && (task.will_skip ? button("Run it after all", resume) : button("Run again", again)),
  ];
  const waysOut =
    name === "answer" && canOpen(task, name)
      ? [button("Decline", () => show(task, "reject")), actions.includes("skip") && button("Skip", skip)]
      : button("Close", closeForm);
  return [
    draftsOf(task).map((draft) => draft.form !== name && setAside(task, draft)),
    strandedDrafts(task),
    name ? form(task, name, decide, waysOut) : buttons.some(Boolean) && h(".buttons", buttons),
    refusal(address),
  ];
}

export const strandedDrafts = (task) => draftsLeftAt(task).map((draft) => setAside(task, draft));

function remember(task, name) {
  const key = formKey(task);
  if (onScreen?.key !== key) onScreen = null;
  // A question that was just answered here is drawn once more before the page learns of it.
  if (!name || !canOpen(task, name) || (name === "answer" && chosen("busy"))) return;
  onScreen = { key, name, subject: task.subject, ...onScreen, fields: FORMS[name].fields(task) };
}

/** What has happened to the task under its open form. */
function overtaken(task, draft) {
  const isOpen = canOpen(task, draft.form);
  if (chosen("busy") || (isOpen && draft.subject === task.subject)) return null;
  const what = task.approval || task.question || (isOpen && !draft.subject)
    ? "This has changed since you began typing."
    : `This was decided elsewhere while your form was open, and is now ${task.decision ?? spaced(task.status)}.`;
  const outcome = !isOpen && " The form cannot be sent now. Your text is kept.";
  return h(".banner", { role: "alert", "data-status": "paused" }, h("p", what, outcome));
}

function form(task, name, decide, waysOut) {
  const { action, label, verb, done, request } = FORMS[name];
  const isOpen = canOpen(task, name);
  const { subject, fields } = onScreen ?? { subject: task.subject, fields: FORMS[name].fields(task) };
  const blank = { run: page.run.run_id, identity: identityOf(task), task: task.address, form: name, subject, values: {} };
  const current = () => draftsOf(task).find((each) => each.form === name) ?? blank;
  const draft = current();
  const set = (field) => (text) => {
    forgetRefusal(task.address);
    keep({ ...current(), values: { ...current().values, [field.name]: text } });
  };
  const onsubmit = (event) => {
    event.preventDefault();
    if (!isOpen) return;
    const values = Object.entries(current().values).filter(([key]) => fields.some((each) => each.name === key));
    decide(action, request(Object.fromEntries(values)), done, () => discard(draft));
  };
  const onkeydown = ({ key, ctrlKey, metaKey, repeat, currentTarget }) => {
    if (key === "Enter" && (ctrlKey || metaKey) && !repeat) currentTarget.requestSubmit();
  };
  return h(
    "form",
    { key: `${name} ${identityOf(task)}`, "data-form": isOpen ? name : "overtaken", onsubmit, onkeydown },
    overtaken(task, draft),
    fields.map((field) => drawField(field, draft.values[field.name] ?? field.value, set(field), label)),
    h(
      ".buttons",
      isOpen && button(verb, null, { kind: "primary", type: "submit" }),
      waysOut,
      isOpen && h("span.faint", "Ctrl-Enter sends"),
    ),
  );
}

/** A draft whose form is closed, or can no longer be sent. */
function setAside(task, draft) {
  const text = Object.entries(draft.values).map(([name, value]) => (name ? `${name.slice(1)}: ${value}` : value));
  const isOwn = !task.problem && draft.identity === identityOf(task);
  const isOpen = isOwn && canOpen(task, draft.form);
  const why = isOwn ? "the task no longer takes it" : "it is for a row that has moved, changed or left the list";
  const remove = () => {
    discard(draft);
    forgetRefusal(task.address);
    page.draw();
  };
  return h(
    ".banner.draft",
    { key: `${draft.form} ${draft.identity}`, "data-status": "paused" },
    h("p", isOpen ? "You have not sent this." : `You had not sent this, and ${why}.`),
    isOpen && button("Continue", () => show(task, draft.form)),
    button("Discard", remove, { shortcut: "Shift+Backspace" }),
    passage(text.join("\n")),
  );
}
