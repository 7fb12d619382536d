/** @import { Data } from "./data.js" */

/**
 * The call tree, numbered depth first so that a node's descendants are those from it up to its
 * `end`. Node 0 is a root above all outermost frames.
 */
export class Profile {
  /** @param {Data} data */
  constructor(data) {
    const { back, location } = data.stacks;
    const count = back.length + 1;
    this.data = data;
    this.parent = new Int32Array(count);
    this.end = new Int32Array(count).fill(count);
    this.location = new Int32Array(count).fill(-1);
    this.func = new Int32Array(count).fill(-1);

    const sizes = new Int32Array(back.length).fill(1);
    for (let stack = back.length; stack--;) {
      if (back[stack]) sizes[stack - back[stack]] += sizes[stack];
    }
    const nodeOf = new Int32Array(back.length);
    const nextChild = new Int32Array(count).fill(1);
    for (let stack = 0; stack < back.length; stack++) {
      const parent = back[stack] ? nodeOf[stack - back[stack]] : 0;
      const node = (nodeOf[stack] = nextChild[parent]);
      nextChild[parent] = this.end[node] = node + sizes[stack];
      nextChild[node] = node + 1;
      this.parent[node] = parent;
      this.location[node] = location[stack];
      this.func[node] = data.locations[location[stack]].func;
    }

    const { stack, step } = data.samples;
    this.sampleNode = new Int32Array(stack.length);
    this.sampleTime = new Float64Array(stack.length);
    for (let i = 0, time = 0; i < stack.length; i++) {
      this.sampleNode[i] = nodeOf[stack[i]];
      this.sampleTime[i] = time += step[i] * 1000;
    }
  }

  /**
   * Adds up the weight under nodes by their key, counting a sample once for each key however often
   * recursion repeats it. Nodes with the key -1 are left out.
   * @param {Weights} weights
   * @param {number} keyCount
   * @param {(node: number) => number} keyOf
   */
  sumBy({ self, total }, keyCount, keyOf) {
    const sums = { self: new Float64Array(keyCount), total: new Float64Array(keyCount) };
    const countedUpTo = new Int32Array(keyCount);
    for (let node = 1; node < total.length; node = total[node] ? node + 1 : this.end[node]) {
      const key = keyOf(node);
      if (key < 0) continue;
      sums.self[key] += self[node];
      if (node < countedUpTo[key]) continue;
      sums.total[key] += total[node];
      countedUpTo[key] = this.end[node];
    }
    return sums;
  }

  /** @param {Weights} weights */
  sumByFunction(weights) {
    return this.sumBy(weights, this.data.functions.length, (node) => this.func[node]);
  }
}

/** @typedef {{ self: Float64Array, total: Float64Array }} Weights */
