import { unpack } from "./packed.js";

/** @import { Data } from "./data.js" */

/**
 * The call tree, numbered depth first so that a node's descendants are those from it up to its
 * `end`. Node 0 is a root above all outermost frames.
 */
export class Profile {
  /** @param {Data} data */
  constructor(data) {
    const count = data.stackCount + 1;
    this.data = data;
    this.parent = new Int32Array(count);
    this.end = new Int32Array(count).fill(count);
    this.location = new Int32Array(count).fill(-1);
    this.func = new Int32Array(count).fill(-1);
    /** For each node, how many before it have samples. Those are the leaves. */
    this.leavesBefore = new Int32Array(count + 1);
    /** The same for each node's `end`. */
    this.leavesToEnd = new Int32Array(count);
    this.categoriesSeen = new Uint8Array(data.categories.length);
    this.samples = {
      leaf: unpack("stack", new Int32Array(data.sampleCount)),
      time: unpack("step", new Float64Array(data.sampleCount)),
      weight: unpack("weight", new Float64Array(data.sampleCount)),
      thread: unpack("thread", new Int32Array(data.sampleCount)),
      category: unpack("category", new Uint8Array(data.sampleCount)),
    };
    const nodeOf = this.numberNodes();
    this.leafCount = this.numberLeaves(nodeOf);
    this.placeSamples(nodeOf);
    this.around = { func: -1, nodes: new Int32Array() };
  }

  /** Returns the node of each stack. */
  numberNodes() {
    const { data, parent, end, func } = this;
    const back = unpack("back", new Int32Array(data.stackCount));
    const location = unpack("location", new Int32Array(data.stackCount));
    const funcOf = Int32Array.from(data.locations, (one) => one.func);
    const sizes = new Int32Array(back.length).fill(1);
    for (let stack = back.length; stack--;) {
      if (back[stack]) sizes[stack - back[stack]] += sizes[stack];
    }
    const nodeOf = new Int32Array(back.length);
    const nextChild = new Int32Array(end.length).fill(1);
    for (let stack = 0; stack < back.length; stack++) {
      const caller = back[stack] ? nodeOf[stack - back[stack]] : 0;
      const node = (nodeOf[stack] = nextChild[caller]);
      nextChild[caller] = end[node] = node + sizes[stack];
      nextChild[node] = node + 1;
      parent[node] = caller;
      this.location[node] = location[stack];
      func[node] = funcOf[location[stack]];
    }
    return nodeOf;
  }

  /**
   * Returns how many there are.
   * @param {Int32Array} nodeOf
   */
  numberLeaves(nodeOf) {
    const { leavesBefore, leavesToEnd, end } = this;
    const stacks = this.samples.leaf;
    for (let i = 0; i < stacks.length; i++) leavesBefore[nodeOf[stacks[i]] + 1] = 1;
    for (let node = 0; node < end.length; node++) leavesBefore[node + 1] += leavesBefore[node];
    for (let node = 0; node < end.length; node++) leavesToEnd[node] = leavesBefore[end[node]];
    return leavesBefore[end.length];
  }

  /**
   * Turns the samples' stacks into leaves, and their steps into times.
   * @param {Int32Array} nodeOf
   */
  placeSamples(nodeOf) {
    const { leaf, time, category } = this.samples;
    for (let i = 0, now = 0; i < leaf.length; i++) {
      leaf[i] = this.leavesBefore[nodeOf[leaf[i]]];
      time[i] = now += time[i] * 1000;
      this.categoriesSeen[category[i]] = 1;
    }
  }

  /**
   * The nodes of a function, and those that it calls.
   * @param {number} wanted
   */
  nodesAround(wanted) {
    if (this.around.func === wanted) return this.around.nodes;
    const { func, end } = this;
    const nodes = [];
    for (let node = func.indexOf(wanted); node > 0; node = func.indexOf(wanted, node + 1)) {
      nodes.push(node);
      for (let child = node + 1; child < end[node]; child = end[child]) {
        if (func[child] !== wanted) nodes.push(child);
      }
    }
    this.around = { func: wanted, nodes: new Int32Array(nodes).sort() };
    return this.around.nodes;
  }
}
