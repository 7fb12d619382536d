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
    const { data, func } = profile;
    const current = weighLeaves(profile, filter, false);
    /** Of the only profile, or of the second in a comparison. */
    this.current = new Weights(profile, current.all);
    this.before = data.comparison
      ? new Weights(profile, weighLeaves(profile, filter, true).all)
      : undefined;
    /** By category, the part of `current` that is in a state. */
    this.states = current.states.map((part) => part && new Weights(profile, part));
    this.total = this.current.total(0);
    this.functions = this.current.sumBy(func, data.functions.length);
    this.functionsBefore = this.before?.sumBy(func, data.functions.length);
  }
}

/** @type {(times: Float64Array, time: number) => number} */
function countBefore(times, time) {
  let low = 0;
  for (let high = times.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * This loop is alone in a function, which stays compiled from the first drawing on.
 * @param {Profile["samples"]} samples
 * @param {number[]} range
 * @param {Float64Array} counts By thread, 1 or 0.
 * @param {Int32Array} starts By category, where its leaves are in `rows`.
 * @param {Float64Array} rows
 */
function addSamples({ leaf, weight, thread, category }, [first, end], counts, starts, rows) {
  for (let i = first; i < end; i++) {
    rows[starts[category[i]] + leaf[i]] += weight[i] * counts[thread[i]];
  }
}

/** @type {(sums: Float64Array, more: Float64Array) => void} */
function addRow(sums, more) {
  for (let i = 0; i < sums.length; i++) sums[i] += more[i];
}

/**
 * The weight of each leaf, in all and in each state, as `Weights` takes them.
 * @param {Profile} profile
 * @param {Filter} filter
 * @param {boolean} before Which side of a comparison.
 */
function weighLeaves({ data, samples, leafCount, categoriesSeen }, filter, before) {
  const inStates = data.comparison ? [] : data.states.filter((state) => categoriesSeen[state]);
  // One row for the samples in no state and one for each state, so that the loop has no branch.
  const size = leafCount + 1;
  const rows = new Float64Array((inStates.length + 1) * size);
  const starts = Int32Array.from(data.categories, (_, i) => (inStates.indexOf(i) + 1) * size + 1);
  const counts = Float64Array.from(data.threads, (one, i) =>
    Number(one.before === before && (!filter.threads.size || filter.threads.has(i))),
  );
  const range = [countBefore(samples.time, filter.from), countBefore(samples.time, filter.to)];
  addSamples(samples, range, counts, starts, rows);
  const all = rows.subarray(0, size);
  const states = data.categories.map((_, i) =>
    inStates.includes(i) ? rows.subarray(starts[i] - 1, starts[i] - 1 + size) : undefined,
  );
  for (const state of states) if (state) addRow(all, state);
  return { all, states };
}
