// Where the page's data comes from: the server, or the answers that an exported file carries.

import { searched, searchedTasks } from "./search.js";

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("Cannot reach ditto ui. Is it still running?");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  const { error, field } = isJson ? await response.json() : { error: await response.text() };
  throw Object.assign(new Error(error), { field });
}

function pathOf(run, rest, query = {}) {
  return `api/runs/${encodeURIComponent(run)}/${rest}?${new URLSearchParams(query)}`;
}

const server = {
  /** Follows a run, or with no run the list of them. Returns a function that stops. */
  follow(run, onNews, onConnection) {
    const stream = new EventSource(run ? pathOf(run, "events") : "api/events");
    stream.onmessage = (message) => onNews(JSON.parse(message.data));
    stream.onopen = () => onConnection("live");
    stream.onerror = () => onConnection(stream.readyState === EventSource.CLOSED ? "refused" : "lost");
    return () => stream.close();
  },
  view: (run, name, query) => request(pathOf(run, name, query)),
  items: (run, query) => request(pathOf(run, "items", query)),
  tasks: (run, query) => request(pathOf(run, "tasks", query)),
  task: (run, address, query) => request(pathOf(run, "task", { address, ...query })),
  artifact: (run, name) => pathOf(run, "artifact", { name }),
  steer: (run, action, fields, options) =>
    request(pathOf(run, action), { method: "POST", body: JSON.stringify(fields), ...options }),
};

function exported({ run, views, tasks, tables, artifacts }) {
  const byAddress = new Map(tasks.map((task) => [task.address, task]));
  const byParent = Map.groupBy(tasks, (task) => task.parents.at(-1) ?? "");
  const work = tasks.filter((task) => task.is_work);
  const [contents, tableOf] = [new Map(artifacts), new Map(tables)];
  const within = ({ of, ...query }) => {
    const found = searched(tableOf.get(of), { ...query, offset: 0, limit: Infinity }).tasks;
    const byItem = Map.groupBy(work, ({ address, parents }) => [...parents, address][parents.indexOf(of) + 1]);
    return found.flatMap(({ address }) => byItem.get(address) ?? []);
  };
  return {
    onlyRun: run.run_id,
    follow(_, onNews, onConnection) {
      onConnection("snapshot");
      onNews(run);
      return () => {};
    },
    view: async (_, name) => views[name],
    async items(_, { of, ...query }) {
      if (!tableOf.has(of)) throw new Error(`This run has no fan-out '${of}'.`);
      return searched(tableOf.get(of), query);
    },
    async tasks(_, { parent, status, effect, offset = 0, limit, ...table }) {
      const inRun = () => (table.of ? within(table) : searchedTasks(work, table.q));
      const all = parent === undefined ? inRun() : (byParent.get(parent) ?? []);
      const found = status ? all.filter((task) => status.split(",").includes(task.status)) : all;
      const byEffect = Object.groupBy(found.filter((task) => task.effect), (task) => task.effect);
      const effects = Object.fromEntries(Object.entries(byEffect).map(([name, each]) => [name, each.length]));
      const chosen = effect ? (byEffect[effect] ?? []) : found;
      return { total: chosen.length, effects, tasks: chosen.slice(offset, offset + limit) };
    },
    async task(_, address) {
      if (!byAddress.has(address)) throw new Error(`This run has no task '${address}'.`);
      return byAddress.get(address);
    },
    artifact: (_, name) => contents.get(name),
  };
}

const answers = document.getElementById("export");
export const source = answers ? exported(JSON.parse(answers.textContent)) : server;
