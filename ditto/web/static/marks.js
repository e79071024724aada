// States as shapes, so that colour is never the only sign.

import { h } from "./dom.js";
import { number, spaced, total } from "./words.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";
const ARC = "M8 1.75a6.25 6.25 0 1 1-6.25 6.25";
const SHAPES = {
  completed: `${RING}M5.3 8.2l1.9 1.9l3.5-3.9`,
  partial: `${RING}M8 2v12M8 5h5M8 8h6M8 11h5`,
  skipped: `${RING}M5.3 8h5.4`,
  failed: `${RING}M5.9 5.9l4.2 4.2m0-4.2l-4.2 4.2`,
  rejected: "M4.5 4.5l7 7m0-7l-7 7",
  approved: "M3 8.5l3.2 3.2l6.8-7.4",
  answered: "M2 2.5h12v8.5h-6l-3 3v-3h-3zM5.7 6.8l1.6 1.6l3-3.2",
  in_progress: ARC,
  revising: "M13.5 9.5a5.7 5.7 0 1 1-1-5M13 1.5v3.5h-3.5",
  awaiting_approval: "M8 1l7 7l-7 7l-7-7zM8 5v3.3M8 10.8v.1",
  awaiting_answer: "M2 2.5h12v8.5h-6l-3 3v-3h-3zM5.5 6.7v.1M8 6.7v.1M10.5 6.7v.1",
  paused: `${RING}M6.4 5.7v4.6M9.6 5.7v4.6`,
  waiting: `${RING}M8 4.6V8l2.3 1.5`,
  blocked: `${RING}M3.7 12.3l8.6-8.6`,
  pending: RING,
  running: ARC,
  stopped: `${RING}M6.2 6.2h3.6v3.6h-3.6z`,
  interrupted: "M9 1.5l-5.5 7.5h4.5l-1 5.5l5.5-7.5h-4.5z",
  logo: "M7 4.5l-1.5 7M11 4.5l-1.5 7",
  theme: "M13.5 9.7a5.9 5.9 0 1 1-7.2-7.2a5 5 0 0 0 7.2 7.2z",
  keys: "M1.5 4h13v8h-13zM5 9.5h6M4.5 6.7v.1M8 6.7v.1M11.5 6.7v.1",
  close: "M4 4l8 8m0-8l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6v-3.5h3.5M10 2.5h3.5v3.5M13.5 10v3.5h-3.5M6 13.5h-3.5v-3.5",
  next: "M6 3.5l4.5 4.5l-4.5 4.5",
  previous: "M10 3.5l-4.5 4.5l4.5 4.5",
  copy: "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
  source: "M5.5 4.5l-3.5 3.5l3.5 3.5M10.5 4.5l3.5 3.5l-3.5 3.5",
  ascending: "M8 13v-10M4 7l4-4l4 4",
  descending: "M8 3v10M4 9l4 4l4-4",
  download: "M8 2.5v8M4.5 7.5l3.5 3.5l3.5-3.5M3 13.5h10",
};

const STATES = Object.keys(SHAPES).slice(0, 15); // in the order in which a bar stacks them

export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: SHAPES[name] ?? RING }));
}

export function iconButton(name, label, props) {
  return h("button.plain", { type: "button", title: label, "aria-label": label, ...props }, icon(name));
}

export function mark(status, label = spaced(status)) {
  return h("span.mark", { "data-status": status, role: "img", "aria-label": label, title: label }, icon(status));
}

export function pill(status, label = spaced(status)) {
  return h("span.pill", { "data-status": status }, icon(status), label);
}

/** `word` takes the place of the status's own name. */
export const statusInWords = (status, word = spaced(status)) =>
  ["approved", "answered"].includes(status) ? `${word}, waiting for Resume` : word;

export const counted = (status, value) => `${number(value)} ${statusInWords(status)}`;

export const present = (counts) => STATES.filter((status) => counts[status]);

export function progress(counts) {
  const label = present(counts).map((status) => counted(status, counts[status]));
  if (!label.length) return null;
  return h(
    ".progress",
    { role: "img", "aria-label": label.join(", "), title: label.join(", ") },
    present(counts).map((status) =>
      h("span", { key: status, "data-status": status, style: { "flex-grow": counts[status] } }),
    ),
  );
}

export function tally(counts) {
  return h(
    ".tally",
    present(counts).map((status) =>
      h("span", { key: status, "data-status": status }, icon(status), counted(status, counts[status])),
    ),
  );
}

export function fraction(counts) {
  const { completed = 0, partial = 0, skipped = 0, failed = 0, rejected = 0 } = counts;
  return `${number(completed + partial + skipped + failed + rejected)}/${number(total(counts))}`;
}
