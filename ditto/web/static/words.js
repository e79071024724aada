// Figures in words.

export const number = new Intl.NumberFormat("en").format;
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const total = (counts) => Object.values(counts).reduce((sum, each) => sum + each, 0);

const MOMENT = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
export const moment = (time) => MOMENT.format(new Date(time));

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
export const tokens = (usage) => number(usage.input_tokens + usage.output_tokens);
export const size = (bytes) => (bytes < 1000 ? `${bytes} B` : `${compact(bytes).replace(/(?=\D$)/, " ")}B`);

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)}s`;
  const whole = Math.round(seconds);
  const padded = (value) => String(Math.floor(value) % 60).padStart(2, "0");
  return whole < 3600
    ? `${Math.floor(whole / 60)}m${padded(whole)}s`
    : `${Math.floor(whole / 3600)}h${padded(whole / 60)}m`;
}

/** An unknown price is never shown as zero. */
export function cost({ cost_usd: usd }) {
  if (usd === null) return "unknown";
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  return `$${usd.toFixed(usd === 0 || usd >= 1 ? 2 : 4)}`;
}

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
