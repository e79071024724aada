// The task graph. A container is a progress bar until it is opened, and then a graph in its own place.

import { Camera } from "./camera.js";
import { h } from "./dom.js";
import { layOut } from "./layout.js";
import { fraction, iconButton, mark, progress } from "./marks.js";
import { choose, chosen, page } from "./page.js";
import { empty, linkTo } from "./parts.js";
import { source } from "./source.js";
import { compact, count, dotted, duration, number, spaced, total } from "./words.js";

const [WIDTH, HEIGHT, BAR, PADDING] = [188, 56, 14, 14];
const MOST_TASKS = 2000;
const MOST_ITEMS = 24;
const FEW = 8;

const layouts = new Map(); // address → the latest, which holds until the graph's shape changes

function camera() {
  if (!chosen("camera")) page.choices.set("camera", new Camera());
  return chosen("camera");
}

async function load(run, parent = { address: "" }, depth = 0) {
  const limit = parent.kind === "for_each" ? MOST_ITEMS : MOST_TASKS;
  const level = await source.tasks(run, { parent: parent.address, limit });
  const tasks = level.tasks.map(async (task) => {
    const isSmall = level.total <= 2 * FEW && depth === 0 && total(task.inside ?? {}) <= FEW;
    const holdsShown = page.route.task?.startsWith(`${task.address}.`);
    const isOpen = task.inside && chosen(`open ${task.address}`, holdsShown || (isSmall && task.kind !== "for_each"));
    return { ...task, level: isOpen && (await load(run, task, depth + 1)) };
  });
  return { address: parent.address, leftOut: level.total - tasks.length, tasks: await Promise.all(tasks) };
}

function arranged(level, downward) {
  const inners = level.tasks.map((task) => task.level && arranged(task.level, downward));
  const boxes = level.tasks.map((task, index) => {
    const [inner, header] = [inners[index], HEIGHT + (task.inside ? BAR : 0)];
    const size = inner ? [inner.width + 2 * PADDING, header + inner.height + PADDING] : [WIDTH, header];
    return { index, name: task.name, needs: task.waits_for ?? [], width: size[0], height: size[1] };
  });
  const [key, shape] = [`${downward} ${level.address}`, JSON.stringify(boxes)];
  if (layouts.get(key)?.shape !== shape) layouts.set(key, { shape, boxes, ...layOut(boxes, downward) });
  return { ...layouts.get(key), inners, tasks: level.tasks };
}

/** Flows to the right, unless flowing down lets the graph be drawn clearly larger. */
function bestFit(level) {
  const { clientWidth, clientHeight } = document.querySelector(".view") ?? document.body;
  const scale = ({ width, height }) => Math.min(1, clientWidth / width, clientHeight / height);
  const [across, down] = [arranged(level, false), arranged(level, true)];
  return scale(down) > scale(across) * 1.15 ? down : across;
}

function drawLevel({ width, height, boxes, edges, tasks, inners }) {
  const paths = Map.groupBy(edges, ({ from, to }) => edgeClass(tasks[from.index], tasks[to.index]));
  return h(
    ".level",
    { style: { width: `${width}px`, height: `${height}px` } },
    h(
      "svg.edges",
      { width, height, "aria-hidden": true },
      ["ahead", "passed", "active", "chosen"].map((name) =>
        h("path", { class: name, d: paths.get(name)?.map((edge) => edge.path).join("") }),
      ),
    ),
    boxes.map((box) => drawNode(box, tasks[box.index], inners[box.index])),
  );
}

function edgeClass(from, to) {
  if ([from.address, to.address].includes(page.route.task)) return "chosen";
  if (to.status === "in_progress") return "active";
  return ["pending", "blocked", "skipped"].includes(to.status) ? "ahead" : "passed";
}

function drawNode({ x, y, width, height }, task, inner) {
  const style = { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
  const label = task.title ?? task.name;
  const toggle = { "aria-expanded": Boolean(inner), onclick: () => choose(`open ${task.address}`, !inner) };
  return h(
    ".node",
    { key: task.address, class: inner && "open", "data-status": task.status, style },
    h(
      "a",
      { ...linkTo(task), title: dotted(task.address, task.title, task.remark) },
      mark(task.status),
      h("span.name", label),
      h("span.faint", !task.inside && task.duration && duration(task.duration)),
      h("span.note", noteOn(task)),
      task.inside && progress(task.inside),
    ),
    task.inside && iconButton("next", `${inner ? "Close" : "Open"} ${task.address}`, toggle),
    inner && drawLevel(inner),
  );
}

function noteOn(task) {
  const who = task.agent ?? spaced(task.kind);
  if (task.inside) {
    const leftOut = task.level?.leftOut && `first ${task.level.tasks.length} shown`;
    return dotted(fraction(task.inside), who, task.duration && duration(task.duration), leftOut);
  }
  if (["awaiting_approval", "paused", "revising"].includes(task.status)) return spaced(task.status);
  return task.remark ?? dotted(who, task.tokens && `${compact(task.tokens)} tokens`);
}

function draw(level) {
  if (!level.tasks.length) return empty("This run has no tasks.");
  return [
    h(".viewport", h(".world", drawLevel(bestFit(level)))),
    level.leftOut > 0 &&
      h("p.overflow", `The first ${count(level.tasks.length, "task")}; the board has ${number(level.leftOut)} more.`),
    h(
      ".zoom",
      iconButton("plus", "Zoom in", { onclick: () => camera().zoom(1.25) }),
      iconButton("minus", "Zoom out", { onclick: () => camera().zoom(0.8) }),
      iconButton("fit", "Fit the graph", { onclick: () => camera().fit() }),
    ),
  ];
}

function drawn() {
  const viewport = document.querySelector(".viewport");
  if (!viewport) return;
  camera().attach(viewport);
  const shown = viewport.querySelector('[aria-current="true"]');
  if (shown && chosen("revealed") !== page.route.task) {
    page.choices.set("revealed", page.route.task);
    camera().reveal(shown);
  }
}

export const graph = { load, draw, drawn, onKey: (event) => document.querySelector(".viewport") && camera().onKey(event) };
