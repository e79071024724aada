// Sending a decision, and the buttons that decide something about a whole run.

import { h } from "./dom.js";
import { focusField } from "./fields.js";
import { chosen, page, prefer } from "./page.js";
import { source } from "./source.js";
import { sendHeld } from "./undo.js";

/** One decision at a time: the next waits until the page shows this one's effect. `onDone` runs if it was accepted. */
export async function steer(action, fields = {}, onDone = () => {}) {
  if (chosen("busy")) return;
  page.choices.delete("refusal");
  prefer("busy", true);
  const run = page.run.run_id;
  let faultyField;
  await sendHeld();
  try {
    await source.steer(run, action, fields);
    onDone();
  } catch (error) {
    page.choices.set("refusal", { place: fields.task ?? fields.from ?? "", action, fields, message: error.message });
    faultyField = error.field;
  }
  await page.refresh();
  prefer("busy", false);
  if (faultyField !== undefined && fields.task === page.route.task) focusField(faultyField);
}

/**
 * The second click of a double click is dropped, since another task or button may be under the pointer by then.
 * A button that only `opens` a form works while a decision is being sent, so that what is typed next has a place to go.
 */
export function button(label, act, { kind, shortcut, opens, type = "button" } = {}) {
  const isBusy = () => !opens && chosen("busy", false);
  const onclick = (event) => (event.detail > 1 || isBusy() ? event.preventDefault() : act?.());
  return h(
    "button",
    { key: label, type, class: kind, "aria-disabled": isBusy(), "aria-keyshortcuts": shortcut, onclick },
    label,
    shortcut && h("kbd", { "aria-hidden": true }, shortcut.replace("Shift+", "⇧")),
  );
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
    button("Dismiss", () => prefer("refusal", null)),
  );
}

/** For when the person has acted on what the refusal said. */
export function forgetRefusal(address) {
  if (chosen("refusal")?.place === address) page.choices.delete("refusal");
}

export function runButtons({ actions }) {
  const stop = () => confirm("Stop this run for good? It cannot be resumed.") && steer("stop");
  return h(
    ".buttons",
    actions.includes("resume") && button("Resume", () => steer("resume"), { kind: "primary", shortcut: "Shift+Enter" }),
    actions.includes("pause") && button("Pause", () => steer("pause")),
    actions.includes("stop") && button("Stop", stop, { kind: "danger" }),
  );
}
