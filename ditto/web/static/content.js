// An answer or an input: formatted or as it is, with ways to expand, copy and download it.

import { h } from "./dom.js";
import { iconButton } from "./marks.js";
import { choose, chosen, prefer } from "./page.js";
import { passage } from "./parts.js";
import { count } from "./words.js";

const SHORT = { characters: 700, lines: 14 };

function drawNode(node) {
  if (typeof node === "string") return node;
  const element = h(node.tag, { ...node.attributes }, node.children.map(drawNode));
  return node.tag === "table" ? h(".wide", { tabindex: 0 }, element) : element;
}

function save(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** What to ask for, so that this owner's content comes whole once a person has asked for that. */
export const extent = (owner) => (chosen(`whole ${owner}`) ? { whole: true } : {});

/** `owner` is a task's address, or "" for the run. `loadWhole` gives the content with nothing cut. */
export function drawContent(title, content, { owner, loadWhole, isTall }) {
  if (!content) return null;
  const { text, nodes, extension, note, left_out: leftOut } = content;
  const [showsSource, isExpanded] = [chosen(`source ${title}`, false), chosen(`expanded ${title} ${owner}`, false)];
  const isLong = !isTall && (text.length > SHORT.characters || text.split("\n").length > SHORT.lines);
  const exact = async () => {
    const whole = leftOut ? await loadWhole() : content;
    return whole.exact ?? whole.text;
  };
  const copy = async () => {
    await navigator.clipboard.writeText(await exact());
    prefer("copied", title);
    setTimeout(() => prefer("copied", null), 1500);
  };
  const fileName = `${(owner || "output").replace(/[^\p{L}\p{N}.-]+/gu, "_")}.${extension}`;
  const download = async () => save(fileName, await exact());
  const toggle = (name, label, choice, isOn) =>
    iconButton(name, label, { "aria-pressed": isOn, onclick: () => prefer(choice, !isOn) });
  const noun = title.toLowerCase();
  return h(
    "section.content",
    { key: title, "aria-label": title },
    h(
      "header",
      h("h3", title),
      h("span.faint", { role: "status" }, chosen("copied") === title && "Copied"),
      nodes && toggle("source", `Show the ${noun} as plain text`, `source ${title}`, showsSource),
      isLong && toggle("fit", `Expand the ${noun}`, `expanded ${title} ${owner}`, isExpanded),
      iconButton("copy", `Copy the ${noun}`, { onclick: copy }),
      iconButton("download", `Download the ${noun}`, { onclick: download }),
    ),
    note && h("p.faint", note),
    h(
      ".paper",
      { class: isLong && !isExpanded && "folded", tabindex: isLong && !isExpanded && 0 },
      nodes && !showsSource ? h(".prose", nodes.map(drawNode)) : passage(text),
      !text && h("p.faint", "(empty)"),
    ),
    leftOut &&
      h(
        ".banner",
        { "data-status": "paused" },
        h("p", `Not shown: ${count(leftOut, "more character")}. A copy or a download has them.`),
        h("button", { type: "button", onclick: () => choose(`whole ${owner}`, true) }, "Show all"),
      ),
  );
}
