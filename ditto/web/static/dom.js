// Views describe elements with `h`, and `render` changes only what differs, so focus, scrolling and typing survive
// an update. Text reaches the page only through textContent.

const SVG_TAGS = new Set(["svg", "path"]);
const LIVE_PROPERTIES = new Set(["value", "checked", "selected"]); // their attributes give only a first value

// A class, so that no data can pass for an element.
class Description {
  constructor(fields) {
    Object.assign(this, fields);
  }
}

/** `h("a.card.wide", {href}, "text")`. Falsy children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { key, ...props } = children[0]?.constructor === Object ? children.shift() : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  return new Description({ tag: tag || "div", key, props, children: described(children) });
}

function described(children) {
  return children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (child instanceof Description ? child : { tag: "#text", text: String(child) }));
}

export function render(parent, ...children) {
  patchChildren(parent, described(children));
}

function patchChildren(parent, children) {
  const former = new Map([...parent.childNodes].map((node) => [node.identity, node]));
  const seen = new Map();
  const nodes = children.map((child) => {
    const kind = `${child.tag} ${child.key ?? child.props?.class?.split(" ")[0]}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    const identity = `${kind} ${seen.get(kind)}`;
    const node = former.get(identity) ?? Object.assign(create(child.tag), { identity });
    former.delete(identity);
    patch(node, child);
    return node;
  });
  for (const node of former.values()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create(tag) {
  if (tag === "#text") return document.createTextNode("");
  return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function patch(node, { tag, text, props, children }) {
  if (tag === "#text") {
    if (node.textContent !== text) node.textContent = text;
    return;
  }
  const before = node.props ?? {};
  for (const name in { ...before, ...props }) {
    if (props[name] !== before[name]) assign(node, name, props[name], before[name]);
  }
  node.props = props;
  patchChildren(node, children);
}

function assign(node, name, value, before) {
  if (name.startsWith("on")) {
    node[name] = value;
  } else if (LIVE_PROPERTIES.has(name)) {
    node[name] = value; // a caret moves only if the text differs
  } else if (name === "style") {
    for (const key in { ...before, ...value }) {
      if (value?.[key] !== before?.[key]) node.style.setProperty(key, value?.[key] ?? "");
    }
  } else if (value == null || (value === false && !name.startsWith("aria-"))) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value);
  }
}

/** Of a group of choices, the one that is picked takes the focus. */
export function focusControl(name) {
  const controls = [...document.getElementsByName(name)];
  (controls.find((each) => each.checked) ?? controls[0])?.focus();
}
