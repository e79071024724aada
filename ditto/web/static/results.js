// What the run came to.

import { h } from "./dom.js";
import { link } from "./page.js";
import { andMore, artifactLink, empty, failure, passage, section } from "./parts.js";
import { source } from "./source.js";

function draw(found) {
  const where = (task) => (task ? h("a", { href: link({ task }) }, task) : "the run");
  const sections = [
    section("Output", passage(found.output)),
    section(
      "Failures",
      found.failures.map((each) => failure(each, where(each.task))),
      andMore(found.failure_count - found.failures.length),
    ),
    section("Files", passage(found.files)),
    section("Artifacts", found.artifacts.map(artifactLink), andMore(found.artifact_count - found.artifacts.length)),
    section("Delivery", passage(found.delivery)),
    section("Inputs", passage(found.inputs)),
  ];
  return sections.some(Boolean) ? h(".report", sections) : empty("There are no results yet.");
}

export const results = { load: (run) => source.view(run, "results"), draw };
