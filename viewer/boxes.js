/** @import { Profile } from "./profile.js" */
/** @import { Weights } from "./weights.js" */
/** @import { Selection } from "./selection.js" */

/**
 * A box of the flame graph: the nodes that one path of functions leads to. Its children are found
 * only when they are asked for, so an inverted graph costs what is seen of it.
 */
export class Box {
  /**
   * @param {number} func -1 at the root.
   * @param {Box} [parent]
   */
  constructor(func, parent, width = 0) {
    this.func = func;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** Its weight in both profiles of a comparison, so that what is gone shows too. */
    this.width = width;
    /** @type {number[]} */
    this.nodes = [];
    /** @type {number[]} For each of those, the node whose weight it brings. */
    this.origins = [];
    /** @type {Box[]} Widest first. */
    this.children = [];
    /** The children that have no box yet: they are all narrower than `limit`. */
    this.narrow = { limit: Infinity, count: 0, width: 0 };
  }
}

export class Boxes {
  /**
   * @param {Profile} profile
   * @param {Selection} selection
   * @param {boolean} inverted
   */
  constructor(profile, selection, inverted) {
    this.profile = profile;
    this.selection = selection;
    this.inverted = inverted;
    this.root = new Box(-1);
    this.root.nodes = this.root.origins = [0];
    this.root.width = selection.total + (selection.before?.total(0) ?? 0);
    /** By function. Zeros between calls of `childrenOf`. */
    this.widths = new Float64Array(profile.data.functions.length);
  }

  /**
   * @param {Box} box
   * @param {Weights | undefined} weights
   */
  weigh(box, weights) {
    if (!weights) return 0;
    const kind = this.inverted && box.parent ? "self" : "total";
    return box.origins.reduce((sum, node) => sum + weights[kind](node), 0);
  }

  /**
   * Calls `visit` for each node that belongs to a child of the box.
   * @param {Box} box
   * @param {(node: number, origin: number) => void} visit
   */
  visitBelow({ nodes, origins, parent: above }, visit) {
    const { parent, end, leavesBefore } = this.profile;
    if (!this.inverted) {
      for (const node of nodes) {
        for (let child = node + 1; child < end[node]; child = end[child]) visit(child, child);
      }
    } else if (above) {
      for (let i = 0; i < nodes.length; i++) {
        if (parent[nodes[i]]) visit(parent[nodes[i]], origins[i]);
      }
    } else {
      for (let node = 1; node < end.length; node++) {
        if (leavesBefore[node] !== leavesBefore[node + 1]) visit(node, node);
      }
    }
  }

  /** @param {number} origin */
  widthOf(origin) {
    const { current, before } = this.selection;
    return this.inverted
      ? current.self(origin) + (before?.self(origin) ?? 0)
      : current.total(origin) + (before?.total(origin) ?? 0);
  }

  /**
   * At least those that are as wide as `least`. Most are too narrow to see, and get no box.
   * @param {Box} box
   * @param {number} least
   */
  childrenOf(box, least) {
    if (least >= box.narrow.limit) return box.children;
    const { widths } = this;
    const { func } = this.profile;
    /** @type {number[]} */
    const functions = [];
    this.visitBelow(box, (node, origin) => {
      const width = this.widthOf(origin);
      if (width && !widths[func[node]]) functions.push(func[node]);
      widths[func[node]] += width;
    });

    /** @type {Map<number, Box>} */
    const added = new Map();
    const narrow = { limit: least, count: 0, width: 0 };
    for (const one of functions) {
      if (widths[one] < least) {
        narrow.count++;
        narrow.width += widths[one];
      } else if (widths[one] < box.narrow.limit) {
        added.set(one, new Box(one, box, widths[one]));
      }
    }
    this.visitBelow(box, (node, origin) => {
      const child = widths[func[node]] >= least && this.widthOf(origin) && added.get(func[node]);
      if (!child) return;
      child.nodes.push(node);
      child.origins.push(origin);
    });
    for (const one of functions) widths[one] = 0;
    box.narrow = narrow.count ? narrow : { ...narrow, limit: 0 };
    box.children = box.children.concat([...added.values()].sort((a, b) => b.width - a.width));
    return box.children;
  }

  /** Where most of the time first divides. A runtime's start-up can put that far down. */
  endOfTrunk() {
    for (let box = this.root; ;) {
      const [widest] = this.childrenOf(box, 0.4 * this.root.width);
      if (!widest || widest.width < 0.7 * box.width || widest.width < 0.4 * this.root.width)
        return box;
      box = widest;
    }
  }

  /**
   * The box that has the path of one from another selection, or as much of that path as is left.
   * @param {Box} other
   */
  counterpart(other) {
    const path = [];
    for (let at = other; at.parent; at = at.parent) path.push(at.func);
    let box = this.root;
    for (const func of path.reverse()) {
      const child = this.childrenOf(box, 0).find((candidate) => candidate.func === func);
      if (!child) break;
      box = child;
    }
    return box;
  }
}
