/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no #${id}`);
}

/**
 * The only way that the profile's text gets into the page: strings become text nodes.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * A cell whose background is a bar.
 * @param {string} text
 * @param {number} share
 */
export function barCell(text, share) {
  const cell = element("td", { className: "number bar" }, text);
  cell.style.setProperty("--share", `${100 * share}%`);
  return cell;
}

/** @param {string} color */
export function dot(color) {
  const mark = element("i", { className: "dot" });
  mark.style.background = color;
  return mark;
}

/**
 * Clears a canvas, and matches it to its size on the screen.
 * @param {HTMLCanvasElement} canvas
 */
export function blankCanvas(canvas) {
  const width = Math.floor(canvas.clientWidth * devicePixelRatio);
  const height = Math.floor(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  // Setting the size, even to the same, makes a new picture and lays the page out again.
  if (canvas.width === width && canvas.height === height) context.reset();
  else Object.assign(canvas, { width, height });
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
