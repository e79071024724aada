// A terminal's colour codes, as styled text.

import { h } from "./dom.js";

const CODE = /\x1b\[([0-9;]*)([mK])/;
const NAMES = ["faint", "red", "green", "amber", "blue", "pink", "teal", "faint"]; // the theme's, so they can be read
const EFFECTS = {
  1: { "font-weight": 700 },
  3: { "font-style": "italic" },
  4: { "text-decoration": "underline" },
  22: { "font-weight": null },
  23: { "font-style": null },
  24: { "text-decoration": null },
  39: { color: null },
};

const named = (index) => `var(--${NAMES[index % 8]})`;

/** The nearest of the eight colours, by which channels are strong. */
function nearest(channels) {
  const strong = channels.map((each) => each > 0.6 * Math.max(...channels));
  return named(strong[0] + 2 * strong[1] + 4 * strong[2]);
}

/** Takes the rest of a code for one of 256 colours, or for any colour, from the front of `codes`. */
function extended(codes) {
  if (codes.shift() === 2) return nearest(codes.splice(0, 3));
  const index = codes.shift();
  if (index < 16 || index > 231) return named(index < 16 ? index : 0);
  return nearest([36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6));
}

/** Backgrounds and concealment are ignored, so no code can hide text. */
function restyled(before, codes) {
  let style = before;
  while (codes.length) {
    const code = codes.shift();
    if (code === 0) style = {};
    else if (code === 48) extended(codes);
    else if (code === 38) style = { ...style, color: extended(codes) };
    else if (code % 60 >= 30 && code % 60 <= 37) style = { ...style, color: named(code % 10) };
    else style = { ...style, ...EFFECTS[code] };
  }
  return style;
}

export function coloured(text) {
  const [first, ...rest] = text.split(CODE);
  const pieces = [first];
  let style = {};
  for (let at = 0; at < rest.length; at += 3) {
    const [codes, command, piece] = rest.slice(at, at + 3);
    if (command === "m") style = restyled(style, codes.split(";").map(Number));
    if (piece) pieces.push(h("span", { style }, piece));
  }
  return pieces;
}
