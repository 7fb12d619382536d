/** @import { Profile } from "./profile.js" */

/** The weight of each node. A node's leaves are neighbours, so that is a difference of two sums. */
export class Weights {
  /**
   * @param {Profile} profile
   * @param {Float64Array} ofLeaves
   */
  constructor(profile, ofLeaves) {
    this.leavesBefore = profile.leavesBefore;
    this.end = profile.end;
    this.sums = new Float64Array(ofLeaves.length + 1);
    for (let i = 0; i < ofLeaves.length; i++) this.sums[i + 1] = this.sums[i] + ofLeaves[i];
  }

  /** @param {number} node */
  self(node) {
    return this.sums[this.leavesBefore[node + 1]] - this.sums[this.leavesBefore[node]];
  }

  /** @param {number} node */
  total(node) {
    return this.sums[this.leavesBefore[this.end[node]]] - this.sums[this.leavesBefore[node]];
  }

  /**
   * Adds up nodes by their key, counting a sample once for each key however often recursion repeats
   * it. Nodes with the key -1 are left out.
   * @param {Int32Array} nodes In rising order.
   * @param {number} keyCount
   * @param {(node: number) => number} keyOf
   */
  sumBy(nodes, keyCount, keyOf) {
    const self = new Float64Array(keyCount);
    const total = new Float64Array(keyCount);
    const countedUpTo = new Int32Array(keyCount);
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i];
      const key = keyOf(node);
      if (key < 0) continue;
      self[key] += this.self(node);
      if (node < countedUpTo[key]) continue;
      total[key] += this.total(node);
      countedUpTo[key] = this.end[node];
    }
    return { self, total };
  }
}
