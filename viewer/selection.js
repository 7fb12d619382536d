import { Weights } from "./weights.js";

/** @import { Profile } from "./profile.js" */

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
  constructor(profile, filter) {
    const { data, nodes, func } = profile;
    /** @type {(wanted: boolean) => (Float64Array | undefined)[]} */
    const sideOf = (wanted) =>
      weighLeaves(
        profile,
        filter,
        data.threads.map(
          ({ before }, i) => before === wanted && (!filter.threads.size || filter.threads.has(i)),
        ),
      );
    /** @param {(Float64Array | undefined)[]} byCategory */
    const whole = (byCategory) => {
      const sums = new Float64Array(profile.leafCount);
      for (const part of byCategory) {
        for (let i = 0; part && i < sums.length; i++) sums[i] += part[i];
      }
      return new Weights(profile, sums);
    };
    const byCategory = sideOf(false);
    /** Of the only profile, or of the second in a comparison. */
    this.current = whole(byCategory);
    this.before = data.comparison ? whole(sideOf(true)) : undefined;
    /** By category, the part of `current` that is in a state. */
    this.states = byCategory.map((part, i) =>
      part && !data.comparison && data.states.includes(i) ? new Weights(profile, part) : undefined,
    );
    this.total = this.current.total(0);
    /** @param {number} node */
    const functionOf = (node) => func[node];
    this.functions = this.current.sumBy(nodes, data.functions.length, functionOf);
    this.functionsBefore = this.before?.sumBy(nodes, data.functions.length, functionOf);
  }
}

/**
 * For each category that has samples, the weight of each leaf.
 * @param {Profile} profile
 * @param {Filter} filter
 * @param {boolean[]} counts By thread.
 */
function weighLeaves({ data, samples, leafCount }, { from, to }, counts) {
  const { leaf, time, weight, thread, category } = samples;
  /** @type {(Float64Array | undefined)[]} */
  const byCategory = data.categories.map(() => undefined);
  for (let i = 0; i < leaf.length && time[i] < to; i++) {
    if (time[i] < from || !counts[thread[i]]) continue;
    (byCategory[category[i]] ??= new Float64Array(leafCount))[leaf[i]] += weight[i];
  }
  return byCategory;
}
