import { colorOf } from "./colors.js";
import { barCell, byId, dot, element } from "./dom.js";
import { changeText, placeText, shareText, weightText } from "./format.js";

/** @import { Data } from "./data.js" */
/** @import { Selection } from "./selection.js" */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(a: number, b: number) => number} compare In the order that is shown first.
 * @property {(func: number) => HTMLElement} cell
 */

/** More than fill the table, so that there is always some way to scroll. */
const ROWS_AT_A_TIME = Math.max(30, Math.ceil(screen.height / 30));

/** @type {(data: Data, title: string, weights: Float64Array, whole: number) => Column} */
function weightColumn(data, title, weights, whole) {
  return {
    title,
    compare: (a, b) => weights[b] - weights[a],
    cell(func) {
      const cell = barCell(weightText(data, weights[func]), weights[func] / whole);
      if (!data.comparison) cell.append(element("small", {}, shareText(weights[func], whole)));
      return cell;
    },
  };
}

/** @type {(data: Data, title: string, before: Float64Array, after: Float64Array) => Column} */
function changeColumn(data, title, before, after) {
  return {
    title,
    compare: (a, b) => Math.abs(after[b] - before[b]) - Math.abs(after[a] - before[a]),
    cell: (func) =>
      element("td", { className: "number" }, changeText(data, after[func] - before[func])),
  };
}

/** @type {(data: Data) => Column} */
function nameColumn(data) {
  return {
    title: "Function",
    compare: (a, b) =>
      Number(data.functions[a].name > data.functions[b].name) -
      Number(data.functions[a].name < data.functions[b].name),
    cell(func) {
      const { name, category, changed } = data.functions[func];
      const place = placeText(data, func);
      const key = dot(colorOf(data.categories[category], { solid: true }));
      const mark = changed ? element("mark", {}, "significant") : "";
      return element(
        "td",
        { title: `${name} ${place}` },
        key,
        mark,
        name,
        element("small", {}, place),
      );
    },
  };
}

/** @type {(data: Data, selection: Selection) => Column[]} */
function columnsFor(data, { functions, functionsBefore, before, total }) {
  if (!functionsBefore || !before) {
    return [
      weightColumn(data, `Self ${data.unit}`, functions.self, total),
      weightColumn(data, `Total ${data.unit}`, functions.total, total),
      nameColumn(data),
    ];
  }
  const whole = Math.max(total, before.total(0));
  return [
    changeColumn(data, "Self change", functionsBefore.self, functions.self),
    changeColumn(data, "Total change", functionsBefore.total, functions.total),
    weightColumn(data, "Total before", functionsBefore.total, whole),
    weightColumn(data, "Total after", functions.total, whole),
    nameColumn(data),
  ];
}

/** The sortable table of functions. Rows are made as they are scrolled to. */
export class FunctionTable {
  scroller = byId("functions", HTMLElement);
  head = byId("function-head", HTMLTableRowElement);
  body = byId("function-rows", HTMLTableSectionElement);
  /** @type {Column[]} */
  columns = [];
  /** @type {number[]} */
  listed = [];
  /** Only so many of those come first, in their order. */
  sortedCount = 0;
  sortColumn = 0;
  reversed = false;
  chosen = -1;

  /**
   * @param {Data} data
   * @param {(func: number) => void} onChoose
   */
  constructor(data, onChoose) {
    this.data = data;
    this.onChoose = onChoose;
    this.scroller.onscroll = () => {
      const { scrollTop, clientHeight, scrollHeight } = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.addRows();
    };
    this.scroller.onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const at = this.listed.indexOf(this.chosen) + step;
      const row = this.body.rows[at < this.body.rows.length ? at : 0];
      row?.click();
      row?.scrollIntoView({ block: "nearest" });
    };
  }

  /**
   * @param {Selection} selection
   * @param {boolean[] | undefined} matches By function.
   */
  show(selection, matches) {
    const { functions, functionsBefore } = selection;
    this.columns = columnsFor(this.data, selection);
    this.listed = [];
    for (let func = 0; func < functions.total.length; func++) {
      const sampled = functions.total[func] || functionsBefore?.total[func];
      if (sampled && (matches?.[func] ?? true)) this.listed.push(func);
    }
    if (!this.head.cells.length) {
      this.columns.forEach(({ title }, i) => {
        const button = element("button", { onclick: () => this.sortBy(i) }, title.trim());
        this.head.append(element("th", {}, button));
      });
    }
    this.fill();
  }

  /** @param {number} column */
  sortBy(column) {
    this.reversed = column === this.sortColumn && !this.reversed;
    this.sortColumn = column;
    this.fill();
  }

  fill() {
    this.sortedCount = 0;
    const byName = this.sortColumn === this.columns.length - 1;
    const order = byName === this.reversed ? "descending" : "ascending";
    for (const cell of this.head.cells) {
      cell.ariaSort = cell.cellIndex === this.sortColumn ? order : null;
    }
    this.body.replaceChildren();
    this.addRows();
  }

  /**
   * Sorting all takes longer than the rest of a click, so at first only the top rows are picked out.
   * @param {number} count
   */
  sortFirst(count) {
    if (count <= this.sortedCount) return;
    const { compare } = this.columns[this.sortColumn];
    /** @type {(a: number, b: number) => number} */
    const order = (a, b) => (this.reversed ? compare(b, a) || b - a : compare(a, b) || a - b);
    if (this.sortedCount) {
      this.listed.sort(order);
      this.sortedCount = Infinity;
      return;
    }
    /** @type {number[]} */
    const first = [];
    const others = [];
    for (const func of this.listed) {
      let at = first.length;
      while (at && order(func, first[at - 1]) < 0) at--;
      if (at === count) others.push(func);
      else first.splice(at, 0, func);
      if (first.length > count) others.push(...first.splice(count));
    }
    this.listed = first.concat(others);
    this.sortedCount = count;
  }

  addRows() {
    const count = this.body.rows.length;
    this.sortFirst(count + ROWS_AT_A_TIME);
    for (const func of this.listed.slice(count, count + ROWS_AT_A_TIME)) {
      const cells = this.columns.map(({ cell }) => cell(func));
      this.body.append(element("tr", { onclick: () => this.onChoose(func) }, ...cells));
    }
    this.mark(this.chosen);
  }

  /** @param {number} func */
  mark(func) {
    this.chosen = func;
    [...this.body.rows].forEach((row, i) => (row.ariaSelected = String(this.listed[i] === func)));
  }
}
