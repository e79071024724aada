// An exported file has no server, so it searches, filters and sorts its tables here, by the rules of table.py.

const COMPARISONS = { ">=": (a, b) => a >= b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, "<": (a, b) => a < b };

const asNumber = (text) => (/^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text) ? Number(text) : NaN);
const cellOf = (task, column) => (task.cells[column] ?? "").toLowerCase();

function matches(text, wanted) {
  if (wanted.startsWith("=")) return text === wanted.slice(1).trim();
  const [, sign, rest] = wanted.match(/^([<>]=?)\s*(.*)/) ?? [];
  return Number.isNaN(asNumber(rest)) ? text.includes(wanted) : COMPARISONS[sign](asNumber(text), asNumber(rest));
}

function sorted(tasks, sort) {
  const [column, direction] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const compare = (a, b) => (a > b) - (a < b);
  const rank = (text) => (Number.isNaN(asNumber(text)) ? [Infinity, text] : [asNumber(text), ""]);
  const present = tasks.filter((task) => task.cells[column]).map((task) => [...rank(cellOf(task, column)), task]);
  present.sort((a, b) => direction * (compare(a[0], b[0]) || compare(a[1], b[1])));
  return [...present.map((each) => each[2]), ...tasks.filter((task) => !task.cells[column])];
}

function hasWords(text, q) {
  const lower = text.toLowerCase();
  return q.toLowerCase().split(/\s+/).every((word) => lower.includes(word));
}

/** The tasks of a whole run that a search finds. */
export function searchedTasks(tasks, q = "") {
  const parts = ({ address, input, answer, errors }) => [address, input?.text, answer?.text, errors[0]?.message];
  return q ? tasks.filter((task) => hasWords(parts(task).join("\n"), q)) : tasks;
}

export function searched(table, { q = "", status, sort, offset, limit, ...rest }) {
  const filters = Object.entries(rest).filter(([name]) => name.startsWith("where."));
  const found = table.tasks.filter((task) => {
    const { status: _, cost, duration, ...content } = task.cells;
    return (
      hasWords(Object.values(content).join("\n"), q) &&
      filters.every(([name, wanted]) => matches(cellOf(task, name.slice("where.".length)), wanted.trim().toLowerCase()))
    );
  });
  const byStatus = Object.entries(Object.groupBy(found, (task) => task.cells.status));
  const chosen = status ? found.filter((task) => status.split(",").includes(task.cells.status)) : found;
  return {
    ...table,
    counts: Object.fromEntries(byStatus.map(([name, tasks]) => [name, tasks.length])),
    total: chosen.length,
    tasks: (sort ? sorted(chosen, sort) : chosen).slice(offset, offset + limit),
  };
}
