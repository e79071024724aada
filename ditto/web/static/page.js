// What every view shares: the address in the location bar, and the choices that a person has made in this run.

import { source } from "./source.js";

export const page = {
  route: null, // {run, view, task}
  run: null, // its latest summary
  choices: new Map(),
  onChoice() {},
};

export function currentRoute() {
  const query = new URLSearchParams(location.hash.slice(1));
  return { run: source.onlyRun ?? query.get("run"), view: query.get("view"), task: query.get("task") };
}

/** The present address, with these parts changed. */
export function link(changes) {
  const parts = Object.entries({ ...page.route, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

export function go(changes) {
  location.hash = link(changes);
}

export function chosen(name, otherwise) {
  return page.choices.get(name) ?? otherwise;
}

export function choose(name, value) {
  page.choices.set(name, value);
  page.onChoice();
}
