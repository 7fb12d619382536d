// The chosen function: its callers and callees, and its source with time in the margin.
import { barCell, byId, element } from "./dom.js";
import { baseName, placeText, weightText } from "./format.js";

/** @import { Location } from "./data.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Selection } from "./selection.js" */
/** @typedef {{ self: number, total: number }} LineWeight */

const MOST_RELATIVES = 30;
const LONG_FUNCTION = 200;

/**
 * By file and line.
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {number} func
 * @param {Int32Array} nodes
 * @returns {Map<number, Map<number, LineWeight>>}
 */
function weighLines(profile, selection, func, nodes) {
  const { locations } = profile.data;
  /** @type {Map<string, number>} */
  const keyOfLine = new Map();
  /** @type {Map<number, number>} */
  const keyOfLocation = new Map();
  /** @type {Location[]} */
  const lines = [];
  const keys = nodes.map((node) => {
    if (profile.func[node] !== func) return -1;
    const known = keyOfLocation.get(profile.location[node]);
    if (known !== undefined) return known;
    const location = locations[profile.location[node]];
    const line = `${location.file}:${location.line}`;
    const key = keyOfLine.get(line) ?? lines.push(location) - 1;
    keyOfLine.set(line, key);
    keyOfLocation.set(profile.location[node], key);
    return key;
  });
  const { self, total } = selection.current.sumBy(keys, lines.length, nodes);
  const byFile = new Map();
  for (const [i, { file, line }] of lines.entries()) {
    if (!total[i]) continue;
    if (!byFile.has(file)) byFile.set(file, new Map());
    byFile.get(file).set(line, { self: self[i], total: total[i] });
  }
  return byFile;
}

/**
 * In order, with 0 last. Of a long function, only what is near the sampled lines.
 * @param {number[]} sampled
 * @param {[number, number]} extent
 */
function linesToShow(sampled, [first, last]) {
  const numbers = new Set(sampled);
  for (let line = first; line && line <= last; line++) {
    if (
      last - first < LONG_FUNCTION ||
      line === first ||
      sampled.some((one) => Math.abs(one - line) < 2)
    )
      numbers.add(line);
  }
  return [...numbers].sort((a, b) => (a || Infinity) - (b || Infinity));
}

/** @param {string} text */
function noteRow(text) {
  return element("tr", {}, element("td", { colSpan: 4, className: "note" }, text));
}

/** @type {(profile: Profile, selection: Selection, func: number, nodes: Int32Array) => Node[]} */
function sourceRows(profile, selection, func, nodes) {
  const { data } = profile;
  const whole = selection.functions.total[func];
  const rows = [];
  for (const [file, weights] of weighLines(profile, selection, func, nodes)) {
    const { name, lines, problem } = data.files[file];
    const own = file === data.functions[func].file;
    if (!name) rows.push(noteRow("The profile has no source lines for this function."));
    if (!name) continue;
    if (problem || !own) rows.push(noteRow(`${baseName(name)} ${problem}`));

    const numbers = linesToShow([...weights.keys()], own ? data.extents[func] : [0, 0]);
    for (const line of numbers) {
      const { self = 0, total = 0 } = weights.get(line) ?? {};
      const cells = [self, total].map((one) =>
        barCell(one ? weightText(data, one) : "", one / whole),
      );
      const number = element("td", { className: "number line" }, line ? String(line) : "");
      const text = line ? (lines[line] ?? "") : "no line";
      const code = element("td", { className: line ? "code" : "note" }, text);
      rows.push(element("tr", { className: total ? "sampled" : "" }, ...cells, number, code));
    }
  }
  return rows;
}

/**
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {number} func -1 for none.
 * @param {(func: number) => void} onChoose
 */
export function showDetails(profile, selection, func, onChoose) {
  const { data, parent, func: funcOf } = profile;
  byId("details", HTMLElement).hidden = func < 0;
  if (func < 0) return;
  const nodes = profile.nodesAround(func);
  const { name, file, module } = data.functions[func];
  const title = byId("chosen", HTMLElement);
  title.replaceChildren(name, element("small", {}, placeText(data, func)));
  title.title = [name, data.files[file].name, module].filter(Boolean).join("\n");

  /** @type {(id: string, keyOf: (node: number) => number) => void} */
  const listRelatives = (id, keyOf) => {
    const { total } = selection.current.sumBy(nodes.map(keyOf), data.functions.length, nodes);
    const found = [];
    for (let i = 0; i < total.length; i++) if (total[i]) found.push(i);
    found.sort((a, b) => total[b] - total[a]);
    const rows = found.slice(0, MOST_RELATIVES).map((other) => {
      const { name: label } = data.functions[other];
      const button = element("button", { title: label, onclick: () => onChoose(other) }, label);
      const cell = barCell(
        weightText(data, total[other]),
        total[other] / selection.functions.total[func],
      );
      return element("tr", {}, cell, element("td", {}, button));
    });
    if (found.length > rows.length) rows.push(noteRow(`${found.length - rows.length} more`));
    byId(id, HTMLElement).replaceChildren(...(rows.length ? rows : [noteRow("none")]));
  };
  listRelatives("callers", (node) => (funcOf[node] === func ? funcOf[parent[node]] : -1));
  listRelatives("callees", (node) => (funcOf[parent[node]] === func ? funcOf[node] : -1));

  const body = byId("source-rows", HTMLElement);
  body.replaceChildren();
  for (const row of sourceRows(profile, selection, func, nodes)) body.append(row);
  // Measuring now would lay the page out once more than is needed.
  requestAnimationFrame(() => scrollToHottest(body));
}

/** @param {HTMLElement} body */
function scrollToHottest(body) {
  /** @param {HTMLElement} cell */
  const shareOf = (cell) => parseFloat(cell.style.getPropertyValue("--share"));
  const [hottest] = [...body.getElementsByTagName("td")]
    .filter((cell) => cell.cellIndex === 1 && shareOf(cell))
    .sort((a, b) => shareOf(b) - shareOf(a));
  const scroller = byId("source", HTMLElement);
  const top = hottest?.offsetTop ?? 0;
  scroller.scrollTop = top + 20 < scroller.clientHeight ? 0 : top - scroller.clientHeight / 2;
}
