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
  constructor(func, parent) {
    this.func = func;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** Its weight in both profiles of a comparison, so that what is gone shows too. */
    this.width = 0;
    /** @type {number[]} */
    this.nodes = [];
    /** @type {number[]} For each of those, the node whose weight it brings. */
    this.origins = [];
    /** @type {Box[] | undefined} */
    this.children = undefined;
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
    /** @type {(Box | undefined)[]} Empty between calls of `childrenOf`. */
    this.byFunction = Array.from(profile.data.functions, () => undefined);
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

  /** @param {Box} box */
  childrenOf(box) {
    if (box.children) return box.children;
    const { func, parent, end } = this.profile;
    const { current, before } = this.selection;
    /** @type {Box[]} */
    const children = [];

    /** @type {(node: number, origin: number) => void} */
    const add = (node, origin) => {
      const width = this.inverted
        ? current.self(origin) + (before?.self(origin) ?? 0)
        : current.total(origin) + (before?.total(origin) ?? 0);
      if (!width || !node) return;
      let child = this.byFunction[func[node]];
      if (!child) children.push((child = this.byFunction[func[node]] = new Box(func[node], box)));
      child.width += width;
      child.nodes.push(node);
      child.origins.push(origin);
    };
    if (!this.inverted) {
      for (const node of box.nodes) {
        for (let child = node + 1; child < end[node]; child = end[child]) add(child, child);
      }
    } else if (box.parent) {
      box.nodes.forEach((node, i) => add(parent[node], box.origins[i]));
    } else {
      for (let node = 1; node < func.length; node++) add(node, node);
    }

    for (const child of children) this.byFunction[child.func] = undefined;
    return (box.children = children.sort((a, b) => b.width - a.width));
  }

  /** Where most of the time first divides. A runtime's start-up can put that far down. */
  endOfTrunk() {
    for (let box = this.root; ;) {
      const [widest] = this.childrenOf(box);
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
      const child = this.childrenOf(box).find((candidate) => candidate.func === func);
      if (!child) break;
      box = child;
    }
    return box;
  }
}
