// What each agent is doing, what it has used, and how well it does.

import { h } from "./dom.js";
import { progress, tally } from "./marks.js";
import { empty, facts, taskCard } from "./parts.js";
import { source } from "./source.js";
import { cost, count, dotted, duration, number, total } from "./words.js";

function rate(record) {
  if (!record) return "–";
  const { successes, attempts } = record;
  return [`${Math.floor((100 * successes) / attempts)}% `, h("span.faint", `of ${number(attempts)}`)];
}

function card({ name, counts, at_work: atWork, usage, reliability, recent_reliability: recent }) {
  const label = name ?? "No agent";
  const judging = atWork.filter((task) => task.status === "in_progress").length; // a judge has no tasks to count
  const busy = (counts.in_progress ?? 0) + (counts.revising ?? 0) || judging;
  const isRated = name && total(counts) > 0;
  const faults = dotted(
    usage.call_errors && count(usage.call_errors, "failed call"),
    usage.parsing_errors && `${count(usage.parsing_errors, "answer")} sent back`,
  );
  return h(
    "section.agent",
    { key: label, "aria-label": label },
    h(
      "header",
      h("span.avatar", name?.[0] ?? "·"),
      h("h2.name", label),
      h("span.faint", busy ? `at work on ${count(busy, "task")}` : "idle"),
    ),
    progress(counts),
    tally(counts),
    facts({
      Calls: number(usage.calls),
      "Tokens in / out": `${number(usage.input_tokens)} / ${number(usage.output_tokens)}`,
      Cost: cost(usage),
      "Mean time": isRated && (reliability ? duration(reliability.mean_seconds) : "–"),
      Reliability: isRated && rate(reliability),
      "Past week": isRated && rate(recent),
    }),
    faults && h("p.faint", faults),
    atWork.length > 0 && h(".cards", atWork.map((task) => taskCard({ ...task, agent: null }))),
  );
}

export const agents = {
  load: (run) => source.view(run, "agents"),
  draw: (all) => (all.length ? h(".roster", all.map(card)) : empty("No task of this run has asked a model.")),
};
