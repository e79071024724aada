// One score against cost: a point for each variant, on a line that spans its 95% interval.

import { h } from "./dom.js";
import { section } from "./parts.js";
import { compact } from "./words.js";

const COLOURS = ["--accent", "--green", "--amber", "--blue", "--pink", "--red"];
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 3 });

/** Round numbers from at or below `low` to at or above `high`. */
function ticks(low, high) {
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 2.5, 5, 10].map((each) => each * power).find((each) => each >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, index) => +((first + index) * step).toPrecision(12));
}

const share = (value, axis) => `${(100 * (value - axis[0])) / (axis.at(-1) - axis[0])}%`;

/** Dollars, or else the best stand-in that tells the variants apart, as with local models. */
function costAxis(variants) {
  if (variants.every((each) => each.cost_usd !== null) && variants.some((each) => each.cost_usd)) {
    return { title: "cost", of: (each) => each.cost_usd, text: DOLLARS.format };
  }
  if (variants.every((each) => each.cost_usd === 0)) {
    return { title: "latency (all are free)", of: (each) => each.latency?.median ?? 0, text: (time) => `${time}s` };
  }
  return { title: "tokens (a price is unknown)", of: (each) => each.input_tokens + each.output_tokens, text: compact };
}

export function scoreChart(score, byName) {
  const [names, variants] = [Object.keys(byName), Object.values(byName)];
  const figures = variants.map((each) => each.scores[score]);
  const ends = figures.flatMap(({ mean, low, high }) => [low ?? mean, high ?? mean]);
  const isRate = figures[0].is_rate;
  const scoreText = (value) => (isRate ? `${+(100 * value).toFixed(1)}%` : String(+value.toPrecision(4)));
  const across = costAxis(variants);
  const xs = ticks(0, 1.1 * Math.max(...variants.map(across.of)));
  const ys = isRate ? ticks(0, 1) : ticks(Math.min(...ends), Math.max(...ends));
  const colour = (index) => ({ "--tone": `var(${COLOURS[index % COLOURS.length]})` });

  const points = figures.map(({ mean, low, high }, index) => {
    const interval = low === null ? "" : ` (${scoreText(low)} to ${scoreText(high)})`;
    const label = `${names[index]}: ${scoreText(mean)}${interval}`;
    const [at, bottom, top] = [mean, low ?? mean, high ?? mean].map((value) => share(value, ys));
    // Variants that cost about the same stand side by side, or one would hide another.
    const x = across.of(variants[index]);
    const crowd = variants.filter((each) => Math.abs(across.of(each) - x) < 0.05 * xs.at(-1));
    const middle = crowd.reduce((sum, each) => sum + across.of(each), 0) / crowd.length;
    const place = crowd.toSorted((a, b) => across.of(a) - across.of(b)).indexOf(variants[index]);
    const left = `calc(${share(middle, xs)} + ${19 * (place - (crowd.length - 1) / 2)}px)`;
    const style = { ...colour(index), left, "--at": at, "--low": bottom, "--high": top };
    return h(".point", { style }, h("span.interval"), h("span.dot", { role: "img", title: label }, index + 1));
  });
  const key = names.map((name, n) => h("span", { style: colour(n) }, h("span.dot", n + 1), h("span.name", name)));
  return section(
    `${score} against ${across.title}`,
    h(
      ".sheet.scatter",
      h(
        ".plot",
        ys.map((value) => h("span.level", { style: { bottom: share(value, ys) } }, h("span", scoreText(value)))),
        xs.map((value) => h("span.tick", { style: { left: share(value, xs) } }, across.text(value))),
        points,
      ),
      h(".key", key),
    ),
  );
}
