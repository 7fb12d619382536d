import { Box } from "./boxes.js";
import { colorOf, themeColor } from "./colors.js";
import { blankCanvas, byId, element } from "./dom.js";
import { boxColor, boxFacts, boxName } from "./flame_style.js";

/** @import { Boxes } from "./boxes.js" */
/** @typedef {{ box: Box, x: number, width: number }} Placed */

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 1;
/** Rows are laid out this far below the last one in sight, and more as the graph is scrolled. */
const ROWS_AHEAD = 12;

/** The flame graph. Only the rows in sight are drawn, on a canvas that stays put as they scroll. */
export class FlameGraph {
  scroller = byId("flame-scroller", HTMLElement);
  canvas = byId("flame", HTMLCanvasElement);
  tooltip = byId("tooltip", HTMLElement);
  /** @type {Placed[][]} */
  rows = [];
  /** @type {{ depth: number, x: number, width: number, count: number }[]} Boxes too narrow to draw, which left blank would pass for self time. */
  crowds = [];
  /** @type {boolean[] | undefined} By function. */
  matches;
  zoomed = new Box(-1);
  cursor = this.zoomed;

  /**
   * @param {Boxes} boxes
   * @param {(func: number) => void} onChoose
   */
  constructor(boxes, onChoose) {
    this.boxes = boxes;
    this.onChoose = onChoose;
    this.canvas.onclick = (event) => this.choose(this.boxAt(event));
    this.canvas.onpointermove = (event) => this.showTooltip(event);
    this.canvas.onpointerleave = () => (this.tooltip.hidden = true);
    this.canvas.onkeydown = (event) => this.onKey(event);
    this.canvas.onfocus = this.canvas.onblur = this.scroller.onscroll = () => this.draw();
  }

  /** @param {Boxes} boxes */
  show(boxes) {
    const keepsZoom = boxes.inverted === this.boxes.inverted;
    this.boxes = boxes;
    this.zoomed = keepsZoom ? boxes.counterpart(this.zoomed) : boxes.root;
    const fork = this.zoomed.parent || boxes.inverted ? boxes.root : boxes.endOfTrunk();
    const outOfSight = fork.depth * ROW_HEIGHT >= 0.7 * this.scroller.clientHeight;
    this.moveCursor(outOfSight ? fork : this.zoomed);
    if (outOfSight) this.scroller.scrollTop = (fork.depth - 2) * ROW_HEIGHT;
  }

  /** @param {Box} box */
  zoom(box) {
    this.zoomed = box;
    this.moveCursor(box);
  }

  /** @param {Box | undefined} box */
  choose(box) {
    if (!box) return;
    this.zoom(box);
    if (box.parent) this.onChoose(box.func);
  }

  /** @param {Box | undefined} box */
  moveCursor(box) {
    if (!box) return;
    this.cursor = box;
    byId("status", HTMLElement).replaceChildren(...this.describe(box));
    this.draw();
    const { scrollTop, clientHeight } = this.scroller;
    const top = box.depth * ROW_HEIGHT;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) {
      this.scroller.scrollTop = top - clientHeight / 2;
    }
  }

  /** @param {Box} box */
  describe(box) {
    const facts = boxFacts(this.boxes, box).join(" · ");
    return [element("b", {}, boxName(this.boxes, box)), " ", element("span", {}, facts)];
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { cursor } = this;
    const row = this.rows[cursor.depth] ?? [];
    const at = row.findIndex(({ box }) => box === cursor);
    const below = this.rows[cursor.depth + 1]?.find(({ box }) => box.parent === cursor);
    if (event.key === "ArrowUp") this.moveCursor(cursor.parent);
    else if (event.key === "ArrowDown") this.moveCursor(below?.box);
    else if (event.key === "ArrowLeft") this.moveCursor(row[at - 1]?.box);
    else if (event.key === "ArrowRight") this.moveCursor(row[at + 1]?.box);
    else if (event.key === "Enter" || event.key === " ") this.choose(cursor);
    else return;
    event.preventDefault();
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
  }

  /** @param {MouseEvent} event */
  showTooltip(event) {
    const box = this.boxAt(event);
    this.tooltip.hidden = !box;
    this.canvas.style.cursor = box ? "pointer" : "";
    if (!box) return;
    this.tooltip.replaceChildren(...this.describe(box));
    const left = Math.min(event.clientX + 12, innerWidth - this.tooltip.offsetWidth - 8);
    this.tooltip.style.translate = `${left}px ${event.clientY + 18}px`;
  }

  /** @param {number} rowCount */
  layOut(rowCount) {
    const width = this.scroller.clientWidth;
    const scale = width / this.zoomed.width;
    this.rows = [];
    this.crowds = [];
    for (let /** @type {Box | undefined} */ box = this.zoomed; box; box = box.parent) {
      this.rows.push([{ box, x: 0, width }]);
    }
    this.rows.reverse();
    while (this.rows.length < rowCount) {
      const row = [];
      for (let { box, x } of this.rows[this.rows.length - 1]) {
        const children = this.boxes.childrenOf(box, NARROWEST_BOX / scale);
        const crowd = {
          depth: box.depth + 1,
          x,
          width: box.narrow.width * scale,
          count: box.narrow.count,
        };
        for (const child of children) {
          if (child.width * scale >= NARROWEST_BOX) {
            row.push({ box: child, x, width: child.width * scale });
            crowd.x = x += child.width * scale;
          } else {
            crowd.width += child.width * scale;
            crowd.count++;
          }
        }
        if (crowd.width >= NARROWEST_BOX) this.crowds.push(crowd);
      }
      if (!row.length) break;
      this.rows.push(row);
    }
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const last = first + Math.ceil(clientHeight / ROW_HEIGHT);
    this.layOut(Math.max(last, this.cursor.depth) + ROWS_AHEAD);
    byId("flame-rows", HTMLElement).style.height = `${(this.rows.length + 1) * ROW_HEIGHT}px`;
    this.canvas.style.height = `${clientHeight}px`;

    const context = blankCanvas(this.canvas);
    const ink = themeColor("--text");
    const neutral = themeColor("--rule");
    context.font = `12px ${themeColor("--font")}`;
    context.textBaseline = "middle";
    context.strokeStyle = ink;
    for (const { depth, x, width, count } of this.crowds) {
      const y = depth * ROW_HEIGHT - scrollTop;
      context.fillStyle = neutral;
      context.fillRect(x, y, width, ROW_HEIGHT - 1);
      context.fillStyle = ink;
      if (width > 100) context.fillText(`${count} narrower`, x + 4, y + 10);
    }
    for (const { box, x, width } of this.rows.slice(first, last + 1).flat()) {
      const y = box.depth * ROW_HEIGHT - scrollTop;
      const faded = this.matches ? !this.matches[box.func] : box.depth < this.zoomed.depth;
      context.globalAlpha = faded ? 0.5 : 1;
      context.fillStyle = this.matches && !faded ? colorOf("match") : boxColor(this.boxes, box);
      context.fillRect(x, y, Math.max(width - 1, 0.6), ROW_HEIGHT - 1);
      context.globalAlpha = faded ? 0.6 : 1;
      context.fillStyle = ink;
      if (width > 24) {
        context.fillText(fitted(context, boxName(this.boxes, box), width - 8), x + 4, y + 10);
      }
      if (box === this.cursor && document.activeElement === this.canvas) {
        context.strokeRect(x + 0.5, y + 0.5, width - 2, ROW_HEIGHT - 2);
      }
    }
  }
}

/**
 * Shortens a name, first by its qualifiers and then from its end.
 * @type {(context: CanvasRenderingContext2D, name: string, room: number) => string}
 */
function fitted(context, name, room) {
  /** @param {string} text */
  const fits = (text) => text.length < room / 2 && context.measureText(text).width <= room;
  const qualifier = /^([\w$]+|\(anonymous namespace\))(::|\.)(?=[A-Za-z_$~<{(])(?![^ ]*\+0x)/;
  let text = name;
  while (!fits(text) && qualifier.test(text)) text = text.replace(qualifier, "");
  if (fits(text)) return text;
  text = text.slice(0, room / 5);
  while (text && !fits(`${text}…`)) text = text.slice(0, -1);
  return text.length > 1 ? `${text}…` : "";
}
