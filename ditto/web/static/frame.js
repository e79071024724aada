// What surrounds the views: the top bar, and a run's heading.

import { batches, isOnlyWaiting } from "./batches.js";
import { h } from "./dom.js";
import { fraction, icon, iconButton, pill, progress, tally } from "./marks.js";
import { link } from "./page.js";
import { facts } from "./parts.js";
import { source } from "./source.js";
import { refusal, runButtons } from "./steering.js";
import { cost, duration, moment, number, tokens } from "./words.js";

const CONNECTIONS = {
  live: ["completed", "Live"],
  lost: ["paused", "Reconnecting…"],
  refused: ["failed", "Disconnected: open the address that ditto ui printed"],
  snapshot: ["skipped", "Read-only copy"],
};
const KEYS = {
  "1, 2, …": "Switch view",
  "j, k": "Next and previous task",
  Esc: "Close the form or the task",
  "+, −, 0": "Zoom and fit the graph",
  Arrows: "Pan the graph",
  "Ctrl Enter": "Send a form",
  "?": "These keys",
};

const { style } = document.documentElement;

/** With no theme given, the one that was last chosen. */
export function applyTheme(theme) {
  try {
    if (theme) localStorage.setItem("theme", theme);
    style.colorScheme = localStorage.getItem("theme") ?? "";
  } catch {
    style.colorScheme = theme ?? ""; // a CI server may show an exported file in a sandbox, which has no storage
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  applyTheme((style.colorScheme || system) === "dark" ? "light" : "dark");
}

export function topBar(run, connection) {
  const [status, label] = CONNECTIONS[connection] ?? [];
  const home = !source.onlyRun && "#";
  return h(
    "header.top",
    h("a.brand", { href: home }, icon("logo"), "ditto"),
    run && h("nav", home && [h("a", { href: home }, "Runs"), icon("next")], h("code", run.run_id)),
    h("span.connection", { role: "status", "data-status": status }, label),
    iconButton("keys", "Keyboard shortcuts", { popovertarget: "keys" }),
    iconButton("theme", "Switch between light and dark", { onclick: switchTheme }),
    h(".keys", { id: "keys", popover: "auto" }, facts(KEYS)),
  );
}

export function heading(run, views, shown) {
  const { stats, counts } = run;
  return h(
    "header.heading",
    h(
      ".title",
      h("h1", { title: `Started ${moment(run.started)}` }, run.workflow),
      h("span.standing", { role: "status" }, pill(isOnlyWaiting(run) ? "waiting" : run.status, run.ending ?? undefined)),
      facts({
        Tasks: fraction(counts),
        Time: duration(stats.duration),
        Calls: number(stats.calls),
        Tokens: tokens(stats),
        Cost: cost(stats),
      }),
      runButtons(run),
    ),
    progress(counts),
    batches(run),
    refusal(),
    h(
      ".strip",
      h("nav.tabs", views.map((view) => h("a", { href: link({ view }), "aria-current": view === shown }, view))),
      call(run),
      tally(counts),
    ),
  );
}

/** What the run needs from a person. */
function call({ awaiting_approval: [first], counts, status, actions }) {
  const more = counts.awaiting_approval > 1 ? ` and ${number(counts.awaiting_approval - 1)} more` : "";
  const review = pill("awaiting_approval", `Review ${first}${more}`);
  if (first) return h("a.summons", { href: link({ task: first }) }, review);
  return status === "blocked" && actions.includes("resume") && h("span.summons", pill("paused", "Resume to carry on"));
}
