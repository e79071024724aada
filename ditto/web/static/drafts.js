// What a person has typed and not yet sent. It is kept, across reloads too, until they send or discard it.

import { h } from "./dom.js";
import { pill } from "./marks.js";
import { amend, linkOf, page } from "./page.js";
import { source } from "./source.js";
import { count } from "./words.js";

const PREFIX = "draft ";
const drafts = new Map(); // key → {run, identity, task, form, subject, values}, where `task` is the last known address

const keyOf = ({ run, identity, form }) => PREFIX + JSON.stringify([run, identity, form]);
const inThisRun = () => [...drafts.values()].filter((each) => each.run === page.run?.run_id);

/** An address will not do to tell tasks apart, since another row may take an item's position. */
export const identityOf = (task) => task.identity ?? task.address;

function take(key, stored) {
  if (!key?.startsWith(PREFIX)) return;
  if (stored) drafts.set(key, JSON.parse(stored));
  else drafts.delete(key);
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // Storage is off or full. The draft is still in memory, and leaving the page asks first.
  }
}

export function watchDrafts() {
  if (source.onlyRun) return;
  withStorage((storage) => Object.entries(storage).forEach(([key, stored]) => take(key, stored)));
  addEventListener("storage", ({ key, newValue }) => {
    take(key, newValue);
    page.draw();
  });
  // Storage belongs to this port, and the next `ditto ui` may have another.
  addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
}

export function draftsOf(task) {
  return inThisRun().filter((each) => each.identity === identityOf(task));
}

/** Drafts for a row that was at this task's address, and has not been seen since. */
export function draftsLeftAt(task) {
  const isLeft = (draft) => task.problem || draft.identity !== identityOf(task);
  return inThisRun().filter((each) => each.task === task.address && isLeft(each));
}

/** Gives each draft of these tasks the address that its task has now. */
export function followMoves(tasks) {
  const addresses = new Map(tasks.map((task) => [identityOf(task), task.address]));
  for (const draft of inThisRun()) {
    const task = addresses.get(draft.identity);
    if (task && task !== draft.task) store({ ...draft, task });
  }
}

function store(draft) {
  drafts.set(keyOf(draft), draft);
  withStorage((storage) => storage.setItem(keyOf(draft), JSON.stringify(draft)));
}

export function keep(draft) {
  store(draft);
  if (page.route.run !== draft.run) amend({ run: draft.run }); // or `last` would move on to the next run
  page.draw();
}

export function discard(draft) {
  drafts.delete(keyOf(draft));
  withStorage((storage) => storage.removeItem(keyOf(draft)));
}

/** A way back to the drafts of other tasks. */
export function draftsElsewhere() {
  const others = [...drafts.values()].filter(({ run, task }) => run !== page.run?.run_id || task !== page.route.task);
  if (!others.length) return null;
  const [{ run, task }] = others;
  const href = linkOf({ run, view: "review", task });
  return h("a.unsent", { href }, pill("paused", count(others.length, "unsent draft")));
}
