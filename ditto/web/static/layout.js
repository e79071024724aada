// Lays out a dependency graph in layers. Positions are `along` the flow and `across` it.

const LAYER_GAP = 44;
const BOX_GAP = 16;
const SWEEPS = 4;

/**
 * Each box has `name`, `needs`, `width` and `height`, and is given `x` and `y`.
 * Returns the whole's size, and each edge's two boxes and SVG path.
 */
export function layOut(boxes, downward) {
  const nodes = boxes.map((box) => ({
    box,
    length: downward ? box.height : box.width,
    breadth: downward ? box.width : box.height,
    before: [],
    after: [],
  }));
  const order = sorted(nodes);
  const edges = essentialEdges(order);
  const layers = layered(order, downward);
  const routes = routed(edges, layers);
  untangle(layers);
  const [length, breadth] = [placeAlong(layers), placeAcross(layers)];
  const point = (along, across) => (downward ? [across, along] : [along, across]);
  for (const node of nodes) [node.box.x, node.box.y] = point(node.along, node.across - node.breadth / 2);
  const [width, height] = point(length, breadth);
  const drawn = routes.map((route) => ({ from: route[0].box, to: route.at(-1).box, path: pathOf(route, point) }));
  return { width, height, edges: drawn };
}

/** Dependencies first, and otherwise as listed. The edge that closes a cycle is dropped. */
function sorted(nodes) {
  const byName = new Map(nodes.map((node) => [node.box.name, node]));
  const order = [];
  const stack = nodes.toReversed();
  while (stack.length) {
    const node = stack.at(-1);
    if (node.needs) {
      stack.pop();
      node.index ??= order.push(node) - 1;
    } else {
      node.needs = node.box.needs.map((name) => byName.get(name)).filter(Boolean);
      stack.push(...node.needs.filter((each) => !each.needs).reverse());
    }
  }
  for (const node of order) node.needs = node.needs.filter((each) => each.index < node.index);
  return order;
}

/** Leaves out each edge that a longer path implies. */
function essentialEdges(order) {
  const edges = [];
  for (const node of order) {
    node.ancestors = 0n;
    for (const need of node.needs.toSorted((a, b) => b.index - a.index)) {
      const bit = 1n << BigInt(need.index);
      if (!(node.ancestors & bit)) edges.push([need, node]);
      node.ancestors |= need.ancestors | bit;
    }
  }
  return edges;
}

/** A crowded layer spills into the next, so that hundreds of parallel tasks make a block and not a line. */
function layered(order, downward) {
  const root = Math.sqrt(order.length);
  const capacity = Math.ceil(downward ? Math.max(4, root * 0.8) : Math.max(8, root * 1.5));
  const layers = [];
  for (const node of order) {
    node.layer = Math.max(-1, ...node.needs.map((need) => need.layer)) + 1;
    while (layers[node.layer]?.length >= capacity) node.layer += 1;
    (layers[node.layer] ??= []).push(node);
  }
  return layers;
}

/** An edge that crosses a layer gets a gap in it, shared with the other edges of its busier end. */
function routed(edges, layers) {
  const [leaving, arriving] = [0, 1].map((end) => Map.groupBy(edges, (edge) => edge[end]));
  const gaps = new Map();
  return edges.map(([from, to]) => {
    const owner = leaving.get(from).length >= arriving.get(to).length ? `from ${from.index}` : `to ${to.index}`;
    const route = [from];
    for (let layer = from.layer + 1; layer < to.layer; layer += 1) {
      const key = `${owner} ${layer}`;
      if (!gaps.has(key)) layers[layer].push(gaps.set(key, { breadth: 0, before: [], after: [] }).get(key));
      route.push(gaps.get(key));
    }
    route.push(to);
    route.slice(1).forEach((node, index) => {
      if (node.before.includes(route[index])) return;
      node.before.push(route[index]);
      route[index].after.push(node);
    });
    return route;
  });
}

function mean(nodes, key) {
  return nodes.length ? nodes.reduce((sum, node) => sum + node[key], 0) / nodes.length : null;
}

/** Visits each layer with the side that it should lean towards: forwards, backwards, and last forwards. */
function sweep(layers, visit) {
  for (let round = 0; round <= SWEEPS; round += 1) {
    for (const layer of round % 2 ? layers.toReversed() : layers) visit(layer, round % 2 ? "after" : "before");
  }
}

/** Moves each node towards its neighbours' mean rank, which undoes most crossings. */
function untangle(layers) {
  const rank = (layer) => layer.forEach((node, index) => (node.rank = (index + 0.5) / layer.length));
  layers.forEach(rank);
  sweep(layers, (layer, side) => {
    for (const node of layer) node.wanted = mean(node[side], "rank") ?? node.rank;
    rank(layer.sort((a, b) => a.wanted - b.wanted));
  });
}

function placeAlong(layers) {
  let start = 0;
  for (const layer of layers) {
    const length = Math.max(...layer.map((node) => node.length ?? 0));
    for (const node of layer) Object.assign(node, { along: start, layerEnd: start + length });
    start += length + LAYER_GAP;
  }
  return Math.max(0, start - LAYER_GAP);
}

function placeAcross(layers) {
  for (const layer of layers) pack(layer, () => 0);
  sweep(layers, (layer, side) => pack(layer, (node) => mean(node[side], "across") ?? node.across));
  const nodes = layers.flat();
  const least = nodes.reduce((found, node) => Math.min(found, node.across - node.breadth / 2), Infinity);
  for (const node of nodes) node.across -= least;
  return nodes.reduce((found, node) => Math.max(found, node.across + node.breadth / 2), 0);
}

/** Puts each node as near to where it wants to be as order and spacing allow: neighbours that collide move as one. */
function pack(layer, wanted) {
  const blocks = [];
  let end = 0;
  for (const node of layer) {
    node.offset = end + node.breadth / 2;
    end += node.breadth + BOX_GAP;
    node.shift = wanted(node) - node.offset;
    blocks.push([node]);
    while (blocks.length > 1 && mean(blocks.at(-2), "shift") > mean(blocks.at(-1), "shift")) {
      blocks.at(-2).push(...blocks.pop());
    }
  }
  for (const block of blocks) {
    const shift = mean(block, "shift");
    for (const node of block) node.across = node.offset + shift;
  }
}

/** Straight through each layer and curved between them, with an arrowhead. */
function pathOf(route, point) {
  const at = (along, across) => point(along.toFixed(1), across.toFixed(1)).join(" ");
  const [first, last] = [route[0], route.at(-1)];
  const legs = route.slice(1).map((node, index) => {
    const { layerEnd, across } = route[index];
    const end = node === last ? node.along - 7 : node.along;
    const middle = (layerEnd + end) / 2;
    return `L${at(layerEnd, across)}C${at(middle, across)} ${at(middle, node.across)} ${at(end, node.across)}`;
  });
  const tip = at(last.along - 2, last.across);
  const head = `L${tip}M${at(last.along - 6, last.across - 4)}L${tip}L${at(last.along - 6, last.across + 4)}`;
  return `M${at(first.along + first.length, first.across)}${legs.join("")}${head}`;
}
