// What surrounds the views: the top bar, and a run's heading.

import { batches, isOnlyWaiting } from "./batches.js";
import { h } from "./dom.js";
import { draftsElsewhere } from "./drafts.js";
import { toView } from "./keys.js";
import { fraction, icon, iconButton, pill, progress, tally } from "./marks.js";
import { amend, link, page } from "./page.js";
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
  "/": "Search the run",
  "a, r": "Approve or reject, and go to the next",
  u: "Undo that, within five seconds",
  "e, f": "Edit, or give feedback",
  "⇧A, ⇧R": "Approve the rest, or reject with a reason",
  "⇧U": "Approve all that will change no file",
  "⇧Enter": "Resume the run",
  "⇧Backspace": "Discard a draft",
  Esc: "Close the form, keeping its text, or the task",
  "+, −, 0": "Zoom and fit the graph",
  Arrows: "Pan the graph",
  Enter: "Go into a question's form",
  "Ctrl Enter": "Send a form",
  "?": "These keys",
};

const SEARCHED_VIEWS = ["board", "review", "items"];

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
  const toRuns = home && [h("a", { href: home }, "Runs"), icon("next")];
  return h(
    "header.top",
    h("a.brand", { href: home }, icon("logo"), "ditto"),
    run && h("nav", { "aria-label": "Runs" }, toRuns, h("code", run.run_id)),
    h("span.connection", { role: "status", "data-status": status }, label),
    draftsElsewhere(),
    iconButton("keys", "Keyboard shortcuts", { popovertarget: "keys" }),
    iconButton("theme", "Switch between light and dark", { onclick: switchTheme }),
    h(".keys", { id: "keys", popover: "auto" }, facts(KEYS)),
  );
}

export function heading(run, views, shown) {
  const { stats, counts } = run;
  const status = isOnlyWaiting(run) ? "waiting" : run.status;
  const tab = (view) => h("a", { href: link(toView(view)), "aria-current": view === shown }, view);
  return h(
    "section.heading",
    { "aria-label": "Run" },
    h(
      ".title",
      h("h1", { title: `Started ${moment(run.started)}` }, run.workflow),
      h("span.standing", { role: "status" }, pill(status, run.ending ?? undefined)),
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
      h("nav.tabs", { "aria-label": "Views" }, views.map(tab)),
      searchBox(shown),
      call(run, shown),
      tally(counts),
    ),
  );
}

/** A view that cannot show what is found gives way to the board. */
function searchBox(shown) {
  const view = SEARCHED_VIEWS.includes(shown) ? shown : "board";
  const oninput = (event) => amend({ view, q: event.target.value, task: null, offset: null });
  const label = { "aria-label": "Search keys and content", placeholder: "Search ( / )" };
  return h("input.search", { type: "search", name: "search", ...label, value: page.route.q ?? "", oninput });
}

/** What the run needs from a person. */
function call(run, shown) {
  const { counts, status, actions } = run;
  const waiting = (counts.awaiting_approval ?? 0) + (counts.awaiting_answer ?? 0);
  const review = pill("awaiting_approval", `${number(waiting)} to review`);
  if (waiting) return shown !== "review" && h("a.summons", { href: link(toView("review")) }, review);
  const advice = isOnlyWaiting(run) ? "Resume to check on the batches" : "Resume to carry on";
  return status === "blocked" && actions.includes("resume") && h("span.summons", pill("paused", advice));
}
