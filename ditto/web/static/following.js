// The open task stays open when its row moves, so that no key or click reaches the row that took its position.

import { identityOf } from "./drafts.js";
import { amend, page } from "./page.js";
import { source } from "./source.js";

let followed = null; // {run, address, identity}

/** `load` gives the task at an address, or `{address, problem}`. */
export async function loadFollowed(run, address, load) {
  if (followed?.run !== run || followed.address !== address) followed = null;
  if (!address) return null;
  const task = await load(run, address);
  if (!task.problem) followed ??= { run, address, identity: identityOf(task) };
  if (!followed || (!task.problem && identityOf(task) === followed.identity)) return task;

  const { identity } = followed;
  const moved = await source.tasks(run, { identity }).then(({ tasks }) => tasks[0]?.address, () => null);
  if (moved && moved !== address && page.route.task === address) {
    followed = { run, address: moved, identity };
    amend({ task: moved });
    return loadFollowed(run, moved, load);
  }
  if (task.problem) return task;
  return { address, problem: "The row that was open has changed or left the list.", isReplaced: true };
}

export function stopFollowing() {
  followed = null;
  return page.refresh();
}
