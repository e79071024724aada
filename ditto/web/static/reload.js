// What this tab remembers across a reload, so that a key does the same after one as it did before.

import { focusControl } from "./dom.js";

const STORED = "before reload";

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORED)) ?? {};
  } catch {
    return {}; // storage is off
  }
}

const before = stored();

/** The name of the form that a person has opened, for each task that has one. */
export const openedForms = new Map(before.forms);

export function saveForReload(task) {
  const state = { forms: [...openedForms], focus: { task, control: document.activeElement.name } };
  try {
    sessionStorage.setItem(STORED, JSON.stringify(state));
  } catch {
    // Storage is off or full, so the page will start afresh.
  }
}

/** Puts the focus back in the control that had it, or takes it out of a form that had been left. */
export function restoreFocus(task) {
  if (!before.focus || before.focus.task !== task) return;
  if (before.focus.control) focusControl(before.focus.control);
  else if (document.activeElement.closest("form")) document.activeElement.blur();
}
