// Views describe elements with `h`, and `render` changes only what differs, so focus, scrolling and typing survive
// an update. Text reaches the page only through textContent.

const SVG_TAGS = new Set(["svg", "path"]);

/** `h("a.card.wide", {href}, "text")`. Children that are false, null or undefined are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const hasProps = children[0]?.constructor === Object && !children[0].tag;
  const { key, ...props } = hasProps ? children.shift() : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  return { tag: tag || "div", key, props, children: described(children) };
}

function described(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child.tag ? child : { tag: "#text", text: String(child) }));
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
