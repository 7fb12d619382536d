/** @import { Profile, Weights } from "./profile.js" */

/**
 * @typedef {object} Filter
 * @property {number} from
 * @property {number} to
 * @property {Set<number>} threads None stands for all.
 */

/** The weight of each node of the call tree, over the samples that pass a filter. */
export class Selection {
  /**
   * @param {Profile} profile
   * @param {Filter} filter
   */
  constructor(profile, { from, to, threads }) {
    const { data, parent, sampleNode, sampleTime } = profile;
    const { weight, thread, category } = data.samples;
    const zeros = () => new Float64Array(parent.length);
    const empty = () => ({ self: zeros(), total: zeros() });
    /** Of the only profile, or of the second in a comparison. */
    this.current = empty();
    this.before = data.comparison ? empty() : undefined;
    /** @type {(Weights | undefined)[]} By category, the part of `current` in a state. */
    this.states = [];

    const selfOf = data.threads.map(({ before }, index) =>
      threads.size && !threads.has(index) ? undefined : (before ? this.before : this.current)?.self,
    );
    const isState = data.categories.map((_, i) => !data.comparison && data.states.includes(i));
    for (let i = 0; i < sampleNode.length && sampleTime[i] <= to; i++) {
      const self = selfOf[thread[i]];
      if (!self || sampleTime[i] < from) continue;
      self[sampleNode[i]] += weight[i];
      if (isState[category[i]])
        (this.states[category[i]] ??= empty()).self[sampleNode[i]] += weight[i];
    }

    for (const weights of [this.current, this.before, ...this.states]) {
      if (!weights) continue;
      const { self, total } = weights;
      total.set(self);
      for (let node = parent.length - 1; node > 0; node--) total[parent[node]] += total[node];
    }
    this.total = this.current.total[0];
    this.functions = profile.sumByFunction(this.current);
    this.functionsBefore = this.before && profile.sumByFunction(this.before);
  }
}
