// Keyboard shortcuts. Everything else is a link or a button, which Tab reaches.

import { choose, go, page } from "./page.js";

export function onKey(event, views, view) {
  const { key, target } = event;
  const help = document.getElementById("keys");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" && !help.matches(":popover-open")) {
    if (document.querySelector("form")) choose("form", null);
    else go({ task: null });
  }
  if (target.matches("input, textarea")) return;
  if (key === "?") help.togglePopover();
  else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (page.run && views[Number(key) - 1]) go({ view: views[Number(key) - 1] });
  else if (!target.closest(".panel")) view.onKey?.(event);
}

function step(by) {
  const links = [...document.querySelectorAll(".view [data-task], a.run")];
  const shown = links.findIndex((each) => (page.run ? each.dataset.task === page.route.task : each.matches(":focus")));
  const next = links.at((Math.max(shown, by > 0 ? -1 : 0) + by) % links.length);
  next?.focus();
  if (page.run && next) go({ task: next.dataset.task });
}
