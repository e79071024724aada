// What was put to a model, what it said, and what its tools gave.

import { coloured } from "./colours.js";
import { h } from "./dom.js";
import { mark } from "./marks.js";
import { passage, scrolling } from "./parts.js";
import { dotted, duration } from "./words.js";

const SPEAKERS = {
  system: "System",
  prompt: "Prompt",
  reply: "Reply",
  feedback: "Feedback",
  question: "Question",
  answer: "Answer",
  rejection: "Sent back",
  fault: "The call failed",
  retry: "The attempt failed",
};
const NO_RESULT = "No result: the call is still running, or was never carried out.";

const timing = ({ seconds, worker }) => dotted(seconds && duration(seconds), worker && `on ${worker}`);

function toolCall(name, given, result) {
  return h(
    "details.call",
    h(
      "summary",
      mark(result ? (result.failed ? "failed" : "completed") : "pending"),
      h("code.name", h("b", name), ` ${given ?? ""}`),
      h("span.faint", result && timing(result)),
    ),
    passage(given),
    result ? passage(result.text || "(nothing)") : h("p.faint", NO_RESULT),
  );
}

export function drawTurn(turn) {
  const speaker = dotted(SPEAKERS[turn.role], turn.part);
  if (turn.role === "command") return toolCall("command", null, turn);
  return h(
    ".turn",
    { "data-role": turn.role },
    h("header", h("b", speaker), h("span.faint", dotted(turn.model, timing(turn)))),
    turn.text && h("p.speech", scrolling(turn.text), coloured(turn.text)),
    turn.problem && h("p.faint", turn.problem),
    turn.tool_calls?.map((call) => toolCall(call.name, call.arguments, call.result)),
  );
}
