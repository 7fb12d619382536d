/** @import { Data } from "./data.js" */

const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });

/** @param {number} nanoseconds */
export function timeText(nanoseconds) {
  if (nanoseconds >= 1e9) return `${(nanoseconds / 1e9).toFixed(2)} s`;
  if (nanoseconds >= 1e5) return `${(nanoseconds / 1e6).toFixed(nanoseconds >= 1e8 ? 0 : 1)} ms`;
  return nanoseconds ? `${(nanoseconds / 1e3).toFixed(1)} µs` : "0";
}

/**
 * @param {Data} data
 * @param {number} weight
 */
export function weightText(data, weight) {
  return data.unit ? GROUPED.format(weight / 1000) : timeText(weight);
}

/**
 * @param {Data} data
 * @param {number} change
 */
export function changeText(data, change) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + weightText(data, Math.abs(change));
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Where a function is, briefly.
 * @param {Data} data
 * @param {number} func
 */
export function placeText(data, func) {
  const { file, line, module } = data.functions[func];
  const name = baseName(data.files[file].name);
  return name ? name + (line ? `:${line}` : "") : baseName(module);
}
