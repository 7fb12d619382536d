// What a box of the flame graph looks like, and says of itself.
import { colorOf } from "./colors.js";
import { changeText, placeText, shareText, weightText } from "./format.js";

/** @import { Box, Boxes } from "./boxes.js" */

/** A box takes the colour of a state that this much of its time is in. */
const STATE_SHARE = 0.9;

/** A change of fewer standard deviations may be sampling noise, and gets no colour. */
const NOISE_DEVIATIONS = 3;

/** @type {(boxes: Boxes, box: Box) => string} */
export function boxName({ profile }, box) {
  return box.parent ? profile.data.functions[box.func].name : "all";
}

/** @type {(boxes: Boxes, box: Box) => string} */
function changeColor(boxes, box) {
  const before = boxes.weigh(box, boxes.selection.before);
  const after = box.width - before;
  const change = Math.abs(after - before);
  if (change <= NOISE_DEVIATIONS * Math.sqrt(box.width * boxes.profile.data.interval)) {
    return colorOf("unchanged", { strength: 0.3 });
  }
  const strength = Math.min(1, 0.1 + (2 * change) / Math.max(before, after));
  return colorOf(after > before ? "slower" : "faster", { strength });
}

/** @type {(boxes: Boxes, box: Box) => string} */
export function boxColor(boxes, box) {
  const { data, location } = boxes.profile;
  if (data.comparison) return changeColor(boxes, box);
  if (!box.parent) return colorOf("unchanged", { strength: 0.3 });
  const state = boxes.selection.states.findIndex(
    (weights) => boxes.weigh(box, weights) >= STATE_SHARE * box.width,
  );
  const category = state < 0 ? data.functions[box.func].category : state;
  const inlined = box.nodes.every((node) => data.locations[location[node]].how === "inlined");
  return colorOf(data.categories[category], { seed: box.func, strength: inlined ? 0.6 : 1 });
}

/** @type {(boxes: Boxes, box: Box) => string[]} */
export function boxFacts(boxes, box) {
  const { data, location } = boxes.profile;
  const facts = [];
  if (data.comparison) {
    const before = boxes.weigh(box, boxes.selection.before);
    const after = box.width - before;
    facts.push(`${weightText(data, before)} → ${weightText(data, after)}`);
    facts.push(changeText(data, after - before));
  } else {
    facts.push(`${weightText(data, box.width)} ${data.unit}`.trim());
    facts.push(shareText(box.width, boxes.root.width));
  }
  boxes.selection.states.forEach((weights, category) => {
    const weight = boxes.weigh(box, weights);
    if (weight) facts.push(`${data.categories[category]} ${shareText(weight, box.width)}`);
  });
  if (box.parent) {
    const ways = new Set(box.nodes.map((node) => data.locations[location[node]].how));
    facts.push([...ways].filter(Boolean).join(" or "), placeText(data, box.func));
  }
  return facts.filter(Boolean);
}
