import { byId } from "./dom.js";

/**
 * Reads a column of whole numbers, in less time and room than JSON would take. Each has digits
 * in base 32, the highest first. The last counts from "?", and the others from "_".
 * @template {Float64Array | Int32Array | Uint8Array} Numbers
 * @param {string} name One of those that data.d.ts lists.
 * @param {Numbers} numbers Are filled in and returned.
 */
export function unpack(name, numbers) {
  const { text } = byId(`column-${name}`, HTMLScriptElement);
  for (let at = 0, i = 0, number = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 63;
    numbers[i] = number = 32 * number + (digit & 31);
    i += 1 - (digit >> 5);
    number *= digit >> 5;
  }
  return numbers;
}
