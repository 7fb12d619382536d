/** @import { Profile } from "./profile.js" */

/** The weight of each node. A node's leaves are neighbours, so that is a difference of two sums. */
export class Weights {
  /**
   * @param {Profile} profile
   * @param {Float64Array} sums Each leaf's weight, after a 0. They are added up in place.
   */
  constructor(profile, sums) {
    this.profile = profile;
    this.leavesBefore = profile.leavesBefore;
    this.leavesToEnd = profile.leavesToEnd;
    this.sums = sums;
    for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
  }

  /** @param {number} node */
  self(node) {
    return this.sums[this.leavesBefore[node + 1]] - this.sums[this.leavesBefore[node]];
  }

  /** @param {number} node */
  total(node) {
    return this.sums[this.leavesToEnd[node]] - this.sums[this.leavesBefore[node]];
  }

  /**
   * Adds up nodes by their key, counting a sample once for each key however often recursion repeats
   * it. Nodes with the key -1 are left out.
   * @param {Int32Array} keys
   * @param {number} keyCount
   * @param {Int32Array} [nodes] Those that the keys are for, in rising order; otherwise all.
   */
  sumBy(keys, keyCount, nodes) {
    const { sums, leavesBefore, leavesToEnd } = this;
    const self = new Float64Array(keyCount);
    const total = new Float64Array(keyCount);
    const countedUpTo = new Int32Array(keyCount);
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      if (key < 0) continue;
      const node = nodes ? nodes[i] : i;
      const first = leavesBefore[node];
      self[key] += sums[leavesBefore[node + 1]] - sums[first];
      if (first < countedUpTo[key]) continue;
      total[key] += sums[(countedUpTo[key] = leavesToEnd[node])] - sums[first];
    }
    return { self, total };
  }

  /**
   * The weight of the stacks that hold any of some functions.
   * @param {boolean[]} wanted By function.
   */
  totalOf(wanted) {
    const { func, end } = this.profile;
    let sum = 0;
    for (let node = 1; node < func.length; node = wanted[func[node]] ? end[node] : node + 1) {
      if (wanted[func[node]]) sum += this.total(node);
    }
    return sum;
  }
}
