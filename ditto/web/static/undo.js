// An approval or a rejection in the queue is held for a moment before it is sent, so that a slip can be undone.

import { page } from "./page.js";
import { source } from "./source.js";

const HOLD = 5000; // milliseconds

let held = null; // {run, action, fields, timer}
let sending = Promise.resolve();
const underWay = new Set(); // decisions that the page does not yet show

export const heldTask = () => (held?.run === page.run.run_id ? held.fields.task : null);

export function isDecided(address) {
  return [held, ...underWay].some((each) => each?.run === page.run?.run_id && each?.fields.task === address);
}

/** A second decision about the same task replaces the first. */
export function hold(action, fields) {
  takeBack(fields.task);
  sendHeld();
  held = { run: page.run.run_id, action, fields, timer: setTimeout(sendHeld, HOLD) };
}

export function takeBack(address) {
  if (!held || heldTask() !== address) return;
  clearTimeout(held.timer);
  held = null;
  page.choices.delete("decided");
}

/** Resolves once every decision that was held has been recorded or refused. */
export function sendHeld() {
  if (held) {
    clearTimeout(held.timer);
    const decision = held;
    held = null;
    sending = Promise.all([sending, send(decision)]);
  }
  return sending;
}

async function send(decision) {
  const { run, action, fields } = decision;
  underWay.add(decision);
  try {
    await source.steer(run, action, fields, { keepalive: true }); // the tab may be closing
  } catch (error) {
    const message = `Your decision on ${fields.task} was not recorded: ${error.message}`;
    page.choices.set("refusal", { place: "", action, fields, message });
    if (page.choices.get("decided")?.address === fields.task) page.choices.delete("decided");
    underWay.delete(decision);
  }
  await page.refresh();
  underWay.delete(decision);
}
