// The buttons and forms that decide something about one task.

import { h } from "./dom.js";
import { discard, draftsOf, keep } from "./drafts.js";
import { drawField } from "./fields.js";
import { chosen, page, prefer } from "./page.js";
import { passage } from "./parts.js";
import { button, refusal, steer } from "./steering.js";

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

const formKey = (address) => `form ${page.run.run_id} ${address}`;

function canOpen(task, name) {
  const isAction = name === "edit" && task.approval?.editable === null;
  return task.actions.includes(FORMS[name].action) && !isAction;
}

/** A form is open if it was asked for, or has a draft that was not put aside. Failing that, a question's is. */
export function openForm(task) {
  const wanted = chosen(formKey(task.address), draftsOf(task.address)[0]?.form);
  return [wanted, "answer"].find((name) => name && canOpen(task, name));
}

export function focusForm() {
  const form = document.querySelector("form");
  const picked = form?.querySelector(".field:first-of-type input:checked");
  (picked ?? form?.querySelector("input, textarea, select, button"))?.focus();
}

/** Closes the open form, and keeps its draft. Returns whether there was one. */
export function closeForm() {
  const form = document.querySelector('form:not([data-form="answer"])');
  if (form) show(page.route.task, "");
  return Boolean(form);
}

function show(address, name) {
  prefer(formKey(address), name);
  if (document.querySelector("form")) focusForm();
  else document.querySelector("[data-landing]")?.focus();
}

/** `onDecided` is told, in words, what was done. With it, the buttons have keys. */
export function taskControls(task, onDecided) {
  const { address, actions, subject } = task;
  const decide = (action, fields, done, tidy) => {
    if (address !== page.route.task) return; // the person has moved on, and the page is about to
    steer(action, { task: address, subject, ...fields }, () => {
      tidy?.();
      page.choices.delete(formKey(address));
      onDecided?.(done);
    });
  };
  const name = openForm(task);
  const keyed = (label, act, key, kind) => button(label, act, { kind, shortcut: onDecided && key });
  const opener = (form, label, key) => canOpen(task, form) && keyed(label, () => show(address, form), key);
  const isEdited = draftsOf(address).some((draft) => draft.form === "edit");
  const approve = () => (!isEdited || confirm("Approve without your changes?")) && decide("approve", {}, "Approved");
  const skip = () => confirm(`Skip ${address}? The run goes on without it.`) && steer("skip", { task: address });
  const resume = () => steer("resume", { from: address });
  const again = () => confirm(`Run ${address} again, and what rests on it?`) && resume();
  const buttons = [
    actions.includes("approve") && keyed("Approve", approve, "a", "primary"),
    opener("edit", "Edit", "e"),
    opener("feedback", "Give feedback", "f"),
    actions.includes("reject") && keyed("Reject", () => decide("reject", {}, "Rejected"), "r", "danger"),
    opener("reject", "Reject with a reason", "Shift+R"),
    actions.includes("skip") && button("Skip", skip),
    actions.includes("resume") && (task.will_skip ? button("Run it after all", resume) : button("Run again", again)),
  ];
  const waysOut =
    name === "answer"
      ? [button("Decline", () => show(address, "reject")), actions.includes("skip") && button("Skip", skip)]
      : button("Close", closeForm);
  return [
    draftsOf(address).map((draft) => draft.form !== name && setAside(task, draft)),
    name ? form(task, name, decide, waysOut) : buttons.some(Boolean) && h(".buttons", buttons),
    refusal(address),
  ];
}

function form(task, name, decide, waysOut) {
  const { action, label, verb, done, fields, request } = FORMS[name];
  const blank = { run: page.run.run_id, task: task.address, form: name, subject: task.subject, values: {} };
  const current = () => draftsOf(task.address).find((each) => each.form === name) ?? blank;
  const draft = current();
  const set = (field) => (text) => keep({ ...current(), values: { ...current().values, [field.name]: text } });
  const onsubmit = (event) => {
    event.preventDefault();
    const values = Object.entries(current().values).filter(([key]) => fields(task).some((each) => each.name === key));
    decide(action, request(Object.fromEntries(values)), done, () => discard(draft));
  };
  const onkeydown = ({ key, ctrlKey, metaKey, repeat, currentTarget }) => {
    if (key === "Enter" && (ctrlKey || metaKey) && !repeat) currentTarget.requestSubmit();
  };
  return h(
    "form",
    { key: `${name} ${task.address}`, "data-form": name, onsubmit, onkeydown },
    draft.subject !== task.subject &&
      h(".banner", { role: "alert", "data-status": "paused" }, "This has changed since you began typing."),
    fields(task).map((field) => drawField(field, draft.values[field.name] ?? field.value, set(field), label)),
    h(
      ".buttons",
      button(verb, null, { kind: "primary", type: "submit" }),
      waysOut,
      h("span.faint", "Ctrl-Enter sends"),
    ),
  );
}

/** A draft whose form is closed, or can no longer be sent. */
function setAside(task, draft) {
  const text = Object.entries(draft.values).map(([name, value]) => (name ? `${name.slice(1)}: ${value}` : value));
  const isOpen = canOpen(task, draft.form);
  const remove = () => {
    discard(draft);
    page.draw();
  };
  return h(
    ".banner.draft",
    { key: draft.form, "data-status": "paused" },
    h("p", isOpen ? "You have not sent this." : "You had not sent this, and the task no longer takes it."),
    isOpen && button("Continue", () => show(task.address, draft.form)),
    button("Discard", remove),
    passage(text.join("\n")),
  );
}
