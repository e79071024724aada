// When each task ran, how many ran at once, and the critical path.

import { h } from "./dom.js";
import { mark } from "./marks.js";
import { empty, linkTo } from "./parts.js";
import { source } from "./source.js";
import { count, duration, number } from "./words.js";

const STEPS = [0.001, 0.01, 0.1, 1].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
STEPS.push(10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400);

function ticks(length) {
  const most = document.querySelector(".view")?.clientWidth > 800 ? 8 : 3;
  const step = STEPS.find((each) => length / each <= most) ?? length / most;
  return Array.from({ length: Math.ceil((length * 0.94) / step) }, (_, index) => index * step);
}

function overlap(slices) {
  const peak = Math.max(1, ...slices);
  const steps = slices.map((busy, index) => `V${peak - busy}H${index + 1}`).join("");
  return h(
    ".lane.overlap",
    h("span.label", h("span.name", "Under way"), h("span.faint", `up to ${number(Math.round(peak))}`)),
    h(
      "svg",
      { viewBox: `0 0 ${slices.length} ${peak}`, preserveAspectRatio: "none", "aria-hidden": true },
      h("path", { d: `M0 ${peak}${steps}V${peak}` }),
    ),
  );
}

function lane(bar, percent) {
  const isCutOff = bar.remark === "cut off";
  const status = isCutOff ? "interrupted" : bar.status;
  const style = { left: percent(bar.from), width: percent(bar.to - bar.from) };
  return h(
    "a.lane",
    { ...linkTo(bar), "data-status": status, class: bar.critical && "critical", title: bar.address },
    h(
      "span.label",
      { style: { "padding-left": `${12 + bar.depth * 16}px` } },
      mark(status),
      h("span.name", bar.title ?? bar.name),
      bar.critical && h("span.diamond", { role: "img", "aria-label": "on the critical path" }),
      h("span.faint", isCutOff && "cut off after ", duration(bar.to - bar.from)),
    ),
    h("span.track", h("span.bar", { class: bar.inside && "holder", style })),
  );
}

function draw({ length, resumes, overlap: slices, bars, left_out: leftOut }) {
  if (!bars.length) return empty("No task has started yet.");
  const percent = (seconds) => `${((100 * seconds) / length).toFixed(2)}%`;
  const rule = (kind, at, label) => h(`span.${kind}`, { style: { left: percent(at) } }, h("span", label));
  return h(
    ".sheet",
    h(
      ".chart",
      h(
        ".rules",
        ticks(length).map((at) => rule("tick", at, at ? duration(at) : "0")),
        resumes.map((at) => rule("resume", at, "resumed")),
      ),
      overlap(slices),
      bars.map((bar) => lane(bar, percent)),
    ),
    h(
      "p.legend",
      h("span.diamond"),
      "The critical path: the chain of tasks that set the run's length.",
      resumes.length > 0 && " Time spent waiting to be resumed is left out.",
      leftOut > 0 && ` Not listed: ${count(leftOut, "more task")}. A fan-out shows its slowest items.`,
    ),
  );
}

export const timeline = { load: (run) => source.view(run, "timeline"), draw };
