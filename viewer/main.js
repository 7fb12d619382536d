// Reads the profile, and joins the parts of the page.
import { Boxes } from "./boxes.js";
import { colorOf, DARK_SCHEME } from "./colors.js";
import { showDetails } from "./details.js";
import { byId, dot, element } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { shareText } from "./format.js";
import { Profile } from "./profile.js";
import { Selection } from "./selection.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";

/** @import { Data } from "./data.js" */

class Page {
  search = byId("search", HTMLInputElement);
  inverted = byId("inverted", HTMLInputElement);
  /** @type {Boxes[]} Upright and inverted, kept for the next reset. */
  wholeGraphs = [];

  /** @param {Data} data */
  constructor(data) {
    document.title = `${data.title} · stacktick`;
    byId("title", HTMLElement).textContent = byId("title", HTMLElement).title = data.title;
    byId("summary", HTMLElement).textContent = data.summary.replace(/\n +(?=\d)/g, " · ");
    document.body.classList.toggle("comparison", data.comparison);

    this.names = data.functions.map(({ name }) => name.toLowerCase());
    this.profile = new Profile(data);
    this.timeline = new Timeline(this.profile, () => this.select());
    this.selection = this.everything = new Selection(this.profile, this.timeline.filter);
    this.flame = new FlameGraph(this.makeBoxes(), (func) => this.choose(func));
    this.table = new FunctionTable(data, (func) => this.choose(func));
    this.showMatches();
    this.choose(this.table.listed[0] ?? -1);
    this.flame.show(this.flame.boxes);

    this.search.oninput = () => {
      this.showMatches();
      this.flame.draw();
    };
    this.inverted.onchange = () => this.flame.show(this.makeBoxes());
    byId("reset", HTMLElement).onclick = () => this.reset();
    document.onkeydown = (event) => this.onKey(event);
    DARK_SCHEME.onchange = () => this.paint();
    new ResizeObserver(() => this.paint()).observe(this.flame.scroller);
  }

  makeBoxes() {
    const inverted = this.inverted.checked;
    const make = () => new Boxes(this.profile, this.selection, inverted);
    return this.selection === this.everything
      ? (this.wholeGraphs[Number(inverted)] ??= make())
      : make();
  }

  select() {
    const { filter } = this.timeline;
    const narrows = filter.from > 0 || filter.to < Infinity || filter.threads.size > 0;
    this.selection = narrows ? new Selection(this.profile, filter) : this.everything;
    this.showMatches();
    this.choose(this.table.chosen);
    this.flame.show(this.makeBoxes());
  }

  /** @param {number} func */
  choose(func) {
    this.table.mark(func);
    showDetails(this.profile, this.selection, func, (other) => this.choose(other));
  }

  showMatches() {
    const { selection } = this;
    const wanted = this.search.value.toLowerCase();
    const matches = wanted ? this.names.map((name) => name.includes(wanted)) : undefined;
    byId("matched", HTMLElement).textContent = matches
      ? `${shareText(selection.current.totalOf(matches), selection.total)} match`
      : "";
    this.flame.matches = matches;
    this.table.show(selection, matches);
  }

  reset() {
    this.search.value = "";
    this.flame.zoomed = this.flame.boxes.root;
    this.timeline.clear();
    this.select();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const typing = event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") this.reset();
    else if (event.key === "Enter" && event.target === this.search)
      this.choose(this.table.listed[0] ?? -1);
    else if (typing) return;
    else if (event.key === "/") this.search.select();
    else if (event.key === "i") this.inverted.click();
    else if (event.key === "t") byId("tables", HTMLElement).click();
    else if (event.key === "g") this.flame.canvas.focus();
    else if (event.key === "f") this.table.scroller.focus();
    else return;
    event.preventDefault();
  }

  paint() {
    const { categories, comparison, functions } = this.profile.data;
    const used = new Set(functions.map(({ category }) => category));
    const tones = comparison
      ? ["slower", "faster"]
      : categories.filter((_, i) => used.has(i) || this.profile.categoriesSeen[i]);
    const keys = tones.map((tone) =>
      element("span", {}, dot(colorOf(tone, { solid: true })), tone),
    );
    byId("legend", HTMLElement).replaceChildren(...keys);
    this.timeline.draw();
    this.flame.draw();
  }
}

new Page(JSON.parse(byId("profile", HTMLScriptElement).text));
