// What the run came to.

import { drawContent, extent } from "./content.js";
import { h } from "./dom.js";
import { choose, chosen, link, page } from "./page.js";
import { artifactLink, empty, failure, passage, section } from "./parts.js";
import { source } from "./source.js";
import { number } from "./words.js";

const AT_FIRST = 200;

const limit = () => chosen("results listed", AT_FIRST);

function more(total) {
  const onclick = () => choose("results listed", limit() * 5);
  const button = h("button", { type: "button", onclick }, `Show more of the ${number(total)}`);
  return total > limit() && h(".buttons", button);
}

function titleOf(failures) {
  const rejections = failures.filter(({ code }) => code === "REJECTED").length;
  if (!rejections) return "Failures";
  return rejections === failures.length ? "Rejections" : "Failures and rejections";
}

function draw(found) {
  const where = (task) => (task ? h("a", { href: link({ task }) }, task) : "the run");
  const loadWhole = async () => (await source.view(page.run.run_id, "results", { whole: true })).answer;
  const sections = [
    drawContent("Output", found.answer, { owner: "", loadWhole }),
    section(
      titleOf(found.failures),
      found.failures.slice(0, limit()).map((each) => failure(each, where(each.task))),
      more(found.failure_count),
    ),
    section("Files", passage(found.files)),
    section("Artifacts", found.artifacts.slice(-limit()).map(artifactLink), more(found.artifact_count)),
    section("Delivery", passage(found.delivery)),
    section("Inputs", passage(found.inputs)),
  ];
  return sections.some(Boolean) ? h(".report", sections) : empty("There are no results yet.");
}

export const results = { load: (run) => source.view(run, "results", { limit: limit(), ...extent("") }), draw };
