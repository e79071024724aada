// What a run has out with providers: a line for each model, and what to do about any batch that needs an answer.

import { h } from "./dom.js";
import { icon } from "./marks.js";
import { count, moment, number } from "./words.js";

const MOST_PROBLEMS = 3;

/** Whether the run has no runner only because its batches have yet to end. */
export function isOnlyWaiting({ status, counts, batches }) {
  const isAsking = counts.awaiting_approval || counts.awaiting_answer;
  const needsPerson = isAsking || counts.blocked || batches.some((each) => each.problem);
  return status === "blocked" && batches.length > 0 && !needsPerson;
}

export function batches(run) {
  const out = run.batches.filter((each) => !each.needs_answer);
  const models = [...new Set(out.map((each) => each.model))];
  const troubled = run.batches.filter((each) => each.problem).slice(0, MOST_PROBLEMS);
  return (
    run.batches.length > 0 &&
    h(
      ".batches",
      models.map((model) => waiting(model, out.filter((each) => each.model === model))),
      troubled.map((each) => problem(run, each)),
    )
  );
}

function waiting(model, out) {
  const sum = (key) => out.reduce((total, each) => total + each[key], 0);
  const where = out.every((each) => each.cancelled) ? "being cancelled at" : "waiting at";
  return h(
    "p",
    { "data-status": "waiting" },
    icon("waiting"),
    `${count(sum("calls"), "call")} ${where} ${model} since ${moment(out[0].since)}`,
    h("span.faint", { title: out.map((each) => each.id).join(", ") }, `${number(sum("done"))} done`),
  );
}

function problem(run, batch) {
  return h(
    "p",
    { "data-status": "blocked" },
    icon("blocked"),
    `Batch ${batch.name}, of ${count(batch.calls, "call")} to ${batch.model}: ${batch.problem}.`,
    batch.needs_answer && h("span.faint", "For the ways to answer, run ", h("code", `ditto show ${run.run_id}`)),
  );
}
