// Keyboard shortcuts. Everything else is a link or a button, which Tab reaches.

import { closeForm } from "./decisions.js";
import { go, page } from "./page.js";

const TYPING_PAUSE = 1000; // milliseconds
const STARTS_TEXT = /^(?![ajkru])\p{Ll}$|^(?![AJKU])\p{Lu}$/u; // a letter that opens a form, or is no shortcut

let typedAt = -Infinity;

/** Whether the key is part of a run of text. Such a run ends with a pause, Enter or Esc, wherever the focus has gone. */
function isText({ key, target, timeStamp }) {
  if (key === "Enter" || key === "Escape") endTyping();
  if (key.length > 1 && key !== "Backspace") return false;
  const continues = timeStamp - typedAt < TYPING_PAUSE;
  if (continues || target.closest("form") || (STARTS_TEXT.test(key) && !target.matches("input"))) typedAt = timeStamp;
  return continues;
}

export function endTyping() {
  typedAt = -Infinity;
}

export function onKey(event, views, view) {
  const { key, target } = event;
  const help = document.getElementById("keys");
  const continuesText = isText(event);
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isTyping = target.matches("input, textarea, select");
  if (key === "Escape" && !help.matches(":popover-open") && !closeForm()) {
    if (isTyping || target.closest("form")) target.blur();
    else if (!view.holdsTask) go({ task: null });
  }
  if (key === "Enter" && target.matches(".search")) target.blur();
  if (isTyping || continuesText) return;
  if (key === "?") help.togglePopover();
  else if (key === "/") focusSearch(event);
  else if (key === "j" || key === "k") (view.step ?? step)(key === "j" ? 1 : -1);
  else if (views[Number(key) - 1]) go(toView(views[Number(key) - 1]));
  else if (!pressButton(event) && !target.closest(".panel")) view.onKey?.(event);
}

/** The review starts from its queue, whichever task was open. */
export const toView = (view) => (view === "review" ? { view, task: null } : { view });

function focusSearch(event) {
  const box = document.querySelector("input[type=search]");
  if (!box) return;
  event.preventDefault();
  box.select();
  box.focus();
}

/** A key that is held down presses its button once. */
function pressButton(event) {
  const name = event.shiftKey ? `Shift+${event.key}` : event.key;
  const button = document.querySelector(`button[aria-keyshortcuts="${CSS.escape(name)}" i]`);
  if (!button) return false;
  event.preventDefault();
  if (!event.repeat) button.click();
  return true;
}

const linksIn = (holder) => [...holder.querySelectorAll("[data-task], a.run")];

async function step(by) {
  const links = linksIn(document.querySelector(".view, .runs") ?? document);
  const shown = links.findIndex((each) => (page.run ? each.dataset.task === page.route.task : each.matches(":focus")));
  const onThisPage = links.at((Math.max(shown, by > 0 ? -1 : 0) + by) % links.length);
  const next = (await acrossPages(links[shown], by)) ?? onThisPage;
  next?.focus();
  if (page.run && next) go({ task: next.dataset.task });
}

/** If the link is at the end of a page that has a neighbour, turns to that page, and gives its nearest link. */
async function acrossPages(link, by) {
  const list = link?.closest("[data-paged]");
  const turn = list?.querySelector(`[data-turn="${by}"]:enabled`);
  if (!turn || linksIn(list).at(by > 0 ? -1 : 0) !== link) return null;
  await turn.onclick();
  return linksIn(list).at(by > 0 ? 0 : -1);
}
