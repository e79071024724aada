// What every view shares: the address in the location bar, and the choices that a person has made in this run.

import { source } from "./source.js";

export const page = {
  route: null, // {run, view, task}, and whatever else a view keeps in the address
  run: null, // its latest summary
  choices: new Map(),
  // Set by main.js:
  navigate() {},
  async refresh() {},
  draw() {},
};

export function currentRoute() {
  const route = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { ...route, run: source.onlyRun ?? route.run };
}

export function linkOf(route) {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/** The present address, with these parts changed. */
export const link = (changes) => linkOf({ ...page.route, ...changes });

export function go(changes) {
  location.hash = link(changes);
  return page.navigate();
}

/** Like `go`, but leaves no step for the Back button. */
export function amend(changes) {
  history.replaceState(null, "", link(changes));
  return page.navigate();
}

export function chosen(name, otherwise) {
  return page.choices.get(name) ?? otherwise;
}

/** For a choice that changes what is loaded. */
export function choose(name, value) {
  page.choices.set(name, value);
  return page.refresh();
}

/** For a choice that changes only how it is drawn. */
export function prefer(name, value) {
  page.choices.set(name, value);
  page.draw();
}
