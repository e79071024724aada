// The page's one loop: on news from the run, a new address or a choice, load what is shown and draw it.

import { agents } from "./agents.js";
import { board } from "./board.js";
import { h, render } from "./dom.js";
import { evaluation } from "./evals.js";
import { applyTheme, heading, topBar } from "./frame.js";
import { graph } from "./graph.js";
import { onKey } from "./keys.js";
import { currentRoute, page } from "./page.js";
import { drawTask, loadTask } from "./panel.js";
import { empty } from "./parts.js";
import { results } from "./results.js";
import { drawRuns } from "./runs.js";
import { source } from "./source.js";
import { timeline } from "./timeline.js";

const VIEWS = { eval: evaluation, graph, board, timeline, agents, results };
const viewsOf = (run) => Object.keys(VIEWS).filter((name) => name !== "eval" || run?.is_eval);

let news = null; // the stream's latest message: a run, the list of runs, or an error
let connection = null;
let shown = {}; // what was loaded last: {name, data or problem, task}
let unfollow = () => {};
let loading = false;
let outdated = false;

/** A hidden tab lets go of its stream, since a browser allows only six to one server. */
function follow() {
  unfollow();
  if (document.hidden && news) return;
  const onNews = (latest) => {
    news = latest;
    refresh();
  };
  unfollow = source.follow(page.route.run, onNews, (state) => {
    connection = state;
    draw();
  });
}

function navigate() {
  const before = page.route;
  page.route = currentRoute();
  if (before?.run === page.route.run) return refresh();
  [news, page.run, shown] = [null, null, {}];
  page.choices.clear();
  draw();
  follow();
}

/** Loads never overlap, so a slow page skips states rather than falls behind. */
async function refresh() {
  outdated = true;
  if (loading) return;
  loading = true;
  try {
    while (outdated) {
      outdated = false;
      const [route, run] = [page.route, news?.run_id ? news : null];
      const loaded = run ? await load(run, route) : {};
      if (route.run !== page.route.run) continue;
      [page.run, shown] = [run, loaded];
      draw();
    }
  } finally {
    loading = false;
  }
}

async function load(run, route) {
  const name = viewsOf(run).includes(route.view) ? route.view : viewsOf(run)[0];
  const view = VIEWS[name].load(run.run_id, run.revision).then(
    (data) => ({ data }),
    (error) => ({ problem: error.message }),
  );
  const task = route.task && loadTask(run.run_id, route.task);
  return { name, ...(await view), task: await task };
}

function draw() {
  const { run } = page;
  const hadForm = document.querySelector("form");
  document.title = run ? `${run.workflow}: ${run.status} · ditto` : "ditto";
  render(document.getElementById("app"), topBar(run, connection), run ? drawRun(run) : drawOther());
  if (shown.data) VIEWS[shown.name].drawn?.();
  if (!hadForm) document.querySelector("form textarea")?.focus();
}

function drawRun(run) {
  const { name, data, problem, task } = shown;
  return [
    heading(run, viewsOf(run), name),
    h(
      "main.stage",
      h(".view", { key: name, "data-view": name }, problem ? empty(problem) : VIEWS[name].draw(data)),
      task && drawTask(task),
    ),
  ];
}

function drawOther() {
  return Array.isArray(news) ? drawRuns(news) : empty(news?.error ?? "Loading…");
}

page.onChoice = refresh;
addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => onKey(event, viewsOf(page.run), VIEWS[shown.name] ?? {}));
addEventListener("resize", draw);
document.addEventListener("visibilitychange", follow);
applyTheme();
navigate();
