// The page's one loop: on news from the run, a new address or a choice, load what is shown and draw it.

import { agents } from "./agents.js";
import { board } from "./board.js";
import { focusForm } from "./decisions.js";
import { h, render } from "./dom.js";
import { identityOf, watchDrafts } from "./drafts.js";
import { evaluation } from "./evals.js";
import { loadFollowed } from "./following.js";
import { applyTheme, heading, topBar } from "./frame.js";
import { graph } from "./graph.js";
import { items } from "./items.js";
import { endTyping, onKey } from "./keys.js";
import { currentRoute, page } from "./page.js";
import { drawTask, loadTask } from "./panel.js";
import { empty } from "./parts.js";
import { restoreFocus, saveForReload } from "./reload.js";
import { results } from "./results.js";
import { review } from "./review.js";
import { drawRuns } from "./runs.js";
import { source } from "./source.js";
import { timeline } from "./timeline.js";
import { sendHeld } from "./undo.js";

const VIEWS = { eval: evaluation, graph, board, timeline, agents, results, review, items };
const viewsOf = (run) => Object.keys(VIEWS).filter((name) => run && (VIEWS[name].isOffered?.(run) ?? true));

let news = null; // the stream's latest message: a run, the list of runs, or an error
let connection = null;
let shown = {}; // what was loaded last: {name, data or problem, task}
let unfollow = () => {};
let loading = Promise.resolve(); // ends with the last load that was asked for
let queued = null; // a load that has yet to begin
let landed = null; // the view and the task that focus last moved for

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
  if (JSON.stringify(before) === JSON.stringify(page.route)) return loading;
  if (before?.run !== page.route.run || before?.view !== page.route.view) sendHeld();
  if (before && before.run === page.route.run) return refresh();
  if (!page.run || page.run.run_id !== page.route.run) {
    [news, page.run, shown] = [null, null, {}];
    page.choices.clear();
  }
  draw();
  return follow();
}

/** Loads never overlap, so a slow page skips states rather than falls behind. Resolves once the page is drawn. */
function refresh() {
  queued ??= loading.then(() => {
    queued = null;
    return loadAndDraw();
  });
  loading = queued.catch(reportError);
  return loading;
}

async function loadAndDraw() {
  const [route, run] = [page.route, news?.run_id ? news : null];
  const loaded = run ? await load(run, route) : {};
  if (route.run !== page.route.run) return;
  [page.run, shown] = [run, loaded];
  draw();
}

async function load(run, route) {
  const name = viewsOf(run).includes(route.view) ? route.view : viewsOf(run)[0];
  const view = VIEWS[name].load(run.run_id, run.revision).then(
    (data) => ({ data }),
    (error) => ({ problem: error.message }),
  );
  const task = loadFollowed(run.run_id, route.task, loadTask);
  return { name, ...(await view), task: await task };
}

function draw() {
  const { run } = page;
  document.title = run ? `${run.workflow}: ${run.status} · ditto` : "ditto";
  const byKeyboard = document.activeElement.matches(":focus-visible");
  const wasInForm = document.activeElement.closest("form");
  render(document.getElementById("app"), topBar(run, connection), run ? drawRun(run) : drawOther());
  if (wasInForm && document.activeElement === document.body) focusForm(); // a new version may have other fields
  if (shown.data) VIEWS[shown.name].drawn?.();
  if (run) moveFocus(byKeyboard);
}

/** Focus follows the keyboard into a task that opens, and goes back to the task's link when it closes. */
function moveFocus(byKeyboard) {
  const [before, view, task] = [landed, VIEWS[shown.name], shown.task?.address];
  landed = { view, task, identity: task && identityOf(shown.task) };
  const isAnotherTask = before?.identity !== landed.identity;
  if (view.onArrival) {
    if (before?.view !== view || isAnotherTask) view.onArrival();
  } else if (byKeyboard && before && isAnotherTask && !document.activeElement.matches(".search")) {
    document.querySelector(task ? "[data-landing]" : `.view [data-task="${CSS.escape(before.task)}"]`)?.focus();
  }
  if (!before) restoreFocus(task);
}

function drawRun(run) {
  const { name, data, problem, task } = shown;
  return [
    heading(run, viewsOf(run), name),
    h(
      "main.stage",
      h(".view", { key: name, "data-view": name }, problem ? empty(problem) : VIEWS[name].draw(data, task)),
      task && !VIEWS[name].holdsTask && drawTask(task),
    ),
  ];
}

function drawOther() {
  return Array.isArray(news) ? drawRuns(news) : empty(news?.error ?? "Loading…");
}

Object.assign(page, { navigate, refresh, draw });
addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => onKey(event, viewsOf(page.run), VIEWS[shown.name] ?? {}));
addEventListener("pointerdown", endTyping);
addEventListener("resize", draw);
addEventListener("pagehide", sendHeld);
addEventListener("pagehide", () => saveForReload(page.route.task));
document.addEventListener("visibilitychange", sendHeld);
document.addEventListener("visibilitychange", follow);
applyTheme();
watchDrafts();
navigate();
