// One task or item in full, beside the view.

import { drawTurn } from "./conversation.js";
import { h } from "./dom.js";
import { drawEvidence } from "./evidence.js";
import { icon, iconButton, mark, pill, present, progress } from "./marks.js";
import { choose, chosen, go, link } from "./page.js";
import { artifactLink, empty, facts, failure, loadPage, pager, passage, section, taskCard } from "./parts.js";
import { source } from "./source.js";
import { taskControls } from "./steering.js";
import { cost, dotted, duration, moment, number, spaced, tokens } from "./words.js";

export async function loadTask(run, address) {
  try {
    const task = await source.task(run, address);
    const wanted = chosen(`status ${address}`, "");
    const status = task.inside?.[wanted] ? wanted : "";
    const children = task.inside && (await loadPage(run, `inside ${address} ${status}`, { parent: address, status }));
    return { ...task, children, filter: status };
  } catch (error) {
    return { address, problem: error.message };
  }
}

export function drawTask(task) {
  const parents = task.parents?.map((address) => h("a", { href: link({ task: address }) }, address));
  return h(
    "aside.panel",
    { key: task.address, "aria-label": "Task" },
    h(
      "header",
      h(
        "div",
        parents?.length > 0 && h("nav.faint", "in ", parents),
        h("h2", task.title ?? task.name ?? task.address),
      ),
      task.status && pill(task.status),
      iconButton("close", "Close", { onclick: () => go({ task: null }) }),
    ),
    h(".body", task.problem ? empty(task.problem) : body(task)),
  );
}

function body(task) {
  const { usage } = task;
  const others = task.after.filter((each) => !task.blocked_by.some(({ address }) => address === each.address));
  return [
    facts({
      Id: task.title && task.name,
      Kind: spaced(task.kind),
      Agent: task.agent,
      Model: task.model,
      Worker: task.workers.join(", "),
      Took: task.duration && duration(task.duration),
      Tokens: usage.calls && tokens(usage),
      Cost: usage.calls && cost(usage),
    }),
    task.reason && h(".banner", { "data-status": task.status }, icon(task.status), h("p.speech", task.reason)),
    task.errors.map((error) => failure(error)),
    taskControls(task),
    section("Waits for", cards(task.blocked_by)),
    task.children && inside(task),
    section("Output", passage(task.output)),
    section("Evidence", task.evidence.map(drawEvidence)),
    section("Artifacts", task.artifacts.map(artifactLink)),
    section("Conversation", task.conversation.map(drawTurn)),
    section("Action", !task.approval && passage(task.action)),
    section("Stderr", passage(task.stderr)),
    section("Item", passage(task.item)),
    section("Attempts", task.attempts.map(attempt)),
    section("After", cards(others)),
  ];
}

function cards(tasks) {
  return tasks.length > 0 && h(".cards", tasks.map((task) => taskCard(task, task.name)));
}

function inside({ address, kind, inside: counts, children, filter }) {
  const chip = (status) =>
    h(
      "button.chip",
      {
        key: status,
        "data-status": status,
        "aria-pressed": status === filter,
        onclick: () => choose(`status ${address}`, status === filter ? "" : status),
      },
      icon(status),
      `${number(counts[status])} ${spaced(status)}`,
    );
  return section(
    kind === "for_each" ? "Items" : "Tasks",
    progress(counts),
    h(".buttons", present(counts).map(chip)),
    pager(children),
    cards(children.tasks),
  );
}

function attempt({ started, ended, outcome, error }, index) {
  const took = ended && duration((new Date(ended) - new Date(started)) / 1000);
  return h(
    ".attempt",
    mark({ revised: "revising", withdrawn: "skipped" }[outcome] ?? outcome ?? "pending"),
    h("span.name", `${index + 1}. ${outcome ?? "not ended"}`),
    h("span.faint", dotted(moment(started), took)),
    error && h("span.note", error),
  );
}
