// Buttons and forms that decide something about a run.

import { h } from "./dom.js";
import { choose, chosen, page } from "./page.js";
import { passage } from "./parts.js";
import { source } from "./source.js";

async function steer(action, fields = {}) {
  const place = fields.task ?? fields.from ?? "";
  choose("refusal", null);
  choose("busy", true);
  try {
    await source.steer(page.run.run_id, action, fields);
    choose("form", null);
  } catch (error) {
    choose("refusal", { place, action, fields, message: error.message });
  } finally {
    choose("busy", false);
  }
}

function button(label, onclick, kind) {
  return h("button", { key: label, type: "button", class: kind, disabled: chosen("busy", false), onclick }, label);
}

/** Why the last decision about this task, or with no address about the run, was refused. */
export function refusal(address = "") {
  const refused = chosen("refusal");
  if (refused?.place !== address) return null;
  const keep = () => steer("resume", { ...refused.fields, keep_completed: true });
  return h(
    ".banner",
    { key: "refusal", role: "alert", "data-status": "failed" },
    h("p.speech", refused.message),
    refused.action === "resume" && refused.message.includes("--keep-completed") && button("Keep completed work", keep),
    button("Dismiss", () => choose("refusal", null)),
  );
}

export function runButtons({ actions }) {
  const stop = () => confirm("Stop this run for good? It cannot be resumed.") && steer("stop");
  return h(
    ".buttons",
    actions.includes("resume") && button("Resume", () => steer("resume"), "primary"),
    actions.includes("pause") && button("Pause", () => steer("pause")),
    actions.includes("stop") && button("Stop", stop, "danger"),
  );
}

export function taskControls({ address: task, actions, approval, subject }) {
  const forms = {
    edit: ["Corrected result", "Approve with changes", (output) => steer("approve", { task, subject, output })],
    reject: ["Reason (optional)", "Reject", (reason) => steer("reject", { task, subject, reason })],
    feedback: ["What should change?", "Send feedback", (text) => steer("feedback", { task, subject, text })],
  };
  // A form belongs to what was shown when it was opened, and closes if that changes.
  const about = `${page.run.run_id} ${task} ${subject}`;
  const open = (name) => () => choose("form", { about, name });
  const name = chosen("form")?.about === about && actions.length > 0 && chosen("form").name;
  const again = () => confirm(`Run ${task} again, and what rests on it?`) && steer("resume", { from: task });
  const buttons = [
    actions.includes("approve") && button("Approve", () => steer("approve", { task, subject }), "primary"),
    actions.includes("approve") && approval.editable !== null && button("Edit", open("edit")),
    actions.includes("feedback") && button("Give feedback", open("feedback")),
    actions.includes("reject") && button("Reject", open("reject"), "danger"),
    actions.includes("skip") && button("Skip", () => steer("skip", { task })),
    actions.includes("resume") && button("Run again", again),
  ];
  const controls = [
    name
      ? form(`${name} ${about}`, ...forms[name], name === "edit" ? approval.editable : "")
      : buttons.some(Boolean) && h(".buttons", buttons),
    refusal(task),
  ];
  if (!approval) return controls;
  const title = approval.editable === null ? "Approve before it runs" : "Approve this result";
  return h(
    "section.approval",
    { "aria-label": "Approval", "data-status": "awaiting_approval" },
    h("h3", title),
    name !== "edit" && passage(approval.shown),
    controls,
  );
}

function form(key, label, verb, send, text) {
  const onsubmit = (event) => {
    event.preventDefault();
    send(event.target.elements.text.value);
  };
  const onkeydown = ({ key, ctrlKey, metaKey, target }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) target.form.requestSubmit();
  };
  return h(
    "form",
    { key, onsubmit },
    h("textarea", { name: "text", rows: text ? 12 : 3, placeholder: label, "aria-label": label, onkeydown }, text),
    h(
      ".buttons",
      h("button.primary", { disabled: chosen("busy", false) }, verb),
      button("Cancel", () => choose("form", null)),
    ),
  );
}
