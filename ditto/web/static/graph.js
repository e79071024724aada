// The task graph. A container is a progress bar until it is opened, and then a graph in its own place.

import { Camera } from "./camera.js";
import { h } from "./dom.js";
import { layOut } from "./layout.js";
import { fraction, iconButton, mark, progress } from "./marks.js";
import { choose, chosen, page } from "./page.js";
import { empty, linkTo } from "./parts.js";
import { source } from "./source.js";
import { count, dotted, duration, number, spaced, total } from "./words.js";

const [WIDTH, HEIGHT, BAR, PADDING] = [188, 56, 14, 14];
const [NARROW, HEADING] = [860, 160];
const MOST_TASKS = 2000;
const MOST_ITEMS = 24;
const FEW = 8;

const layouts = new Map(); // address → the latest, which holds until the graph's shape changes

const camera = () => remembered("camera", () => new Camera());

function remembered(name, make) {
  if (!page.choices.has(name)) page.choices.set(name, make());
  return chosen(name);
}

async function load(run, parent = { address: "" }, depth = 0) {
  const limit = parent.kind === "for_each" ? MOST_ITEMS : MOST_TASKS;
  const level = await source.tasks(run, { parent: parent.address, limit });
  const tasks = level.tasks.map(async (task) => {
    const isSmall = level.total <= 2 * FEW && depth === 0 && total(task.inside ?? {}) <= FEW;
    const opensUnasked = page.route.task?.startsWith(`${task.address}.`) || (isSmall && task.kind !== "for_each");
    const isOpen = task.inside && remembered(`open ${task.address}`, () => opensUnasked);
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

/** Flows to the right, unless flowing down lets it be drawn clearly larger. It turns only with the window. */
function flowsDown(level) {
  return remembered(`flow ${innerWidth}`, () => {
    const room = page.route.task && innerWidth > NARROW ? 0.68 : 1; // the panel takes the rest
    const scale = ({ width, height }) => Math.min(1, (innerWidth * room) / width, (innerHeight - HEADING) / height);
    return scale(arranged(level, true)) > scale(arranged(level, false)) * 1.1;
  });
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
  const toggle = { "aria-expanded": Boolean(inner), onclick: () => choose(`open ${task.address}`, !inner) };
  return h(
    ".node",
    { key: task.address, class: inner && "open", "data-status": task.status, style },
    h(
      "a",
      { ...linkTo(task), title: dotted(task.address, task.title, task.remark) },
      mark(task.status),
      h("span.name", task.title ?? task.name),
      h("span.note", noteOn(task)),
      task.inside && progress(task.inside),
    ),
    task.inside && iconButton("next", `${inner ? "Close" : "Open"} ${task.address}`, toggle),
    inner && drawLevel(inner),
  );
}

function noteOn(task) {
  const who = task.agent ?? spaced(task.kind);
  const took = task.duration && duration(task.duration);
  if (task.inside) {
    const leftOut = task.level?.leftOut && `first ${task.level.tasks.length} shown`;
    return dotted(fraction(task.inside), who, took, leftOut);
  }
  const worthNaming = ["awaiting_approval", "awaiting_answer", "paused", "revising", "approved", "answered"];
  if (worthNaming.includes(task.status)) return spaced(task.status);
  return task.remark ?? dotted(who, took);
}

function draw(level) {
  if (!level.tasks.length) return empty("This run has no tasks.");
  return [
    h(".viewport", h(".world", drawLevel(arranged(level, flowsDown(level))))),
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

function onKey(event) {
  if (document.querySelector(".viewport")) camera().onKey(event);
}

export const graph = { load: (run) => load(run), draw, drawn, onKey };
