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

    const { stack, step, weight, thread, category } = data.samples;
    /** For each node, how many before it have samples. Those are the leaves. */
    this.leavesBefore = new Int32Array(count + 1);
    for (let i = 0; i < stack.length; i++) this.leavesBefore[nodeOf[stack[i]] + 1] = 1;
    for (let node = 0; node < count; node++) this.leavesBefore[node + 1] += this.leavesBefore[node];
    this.leafCount = this.leavesBefore[count];
    this.samples = {
      leaf: new Int32Array(stack.length),
      time: new Float64Array(stack.length),
      weight: new Float64Array(weight),
      thread: new Int32Array(thread),
      category: new Uint8Array(category),
    };
    for (let i = 0, time = 0; i < stack.length; i++) {
      this.samples.leaf[i] = this.leavesBefore[nodeOf[stack[i]]];
      this.samples.time[i] = time += step[i] * 1000;
    }
    this.nodes = new Int32Array(back.length).map((_, i) => i + 1);
  }

  /**
   * The nodes of a function, and those that it calls.
   * @param {number} wanted
   */
  nodesAround(wanted) {
    const { func, parent } = this;
    const nodes = [];
    for (let node = 1; node < func.length; node++) {
      if (func[node] === wanted || func[parent[node]] === wanted) nodes.push(node);
    }
    return new Int32Array(nodes);
  }
}
