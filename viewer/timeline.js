import { colorOf } from "./colors.js";
import { blankCanvas, byId, element } from "./dom.js";
import { timeText, weightText } from "./format.js";

/** @import { Profile } from "./profile.js" */
/** @import { Filter } from "./selection.js" */
/** @typedef {{ threads: number[], button: HTMLButtonElement, canvas: HTMLCanvasElement }} Track */

/** The last track takes all the threads that are less busy than these. */
const MOST_TRACKS = 100;
const BIN_PIXELS = 3;

/** A track for each thread, busiest first, and the choice of threads and of a range of time. */
export class Timeline {
  area = byId("track-area", HTMLElement);
  inputs = [byId("from", HTMLInputElement), byId("to", HTMLInputElement)];
  /** @type {Filter} */
  filter = { from: 0, to: Infinity, threads: new Set() };

  /**
   * @param {Profile} profile
   * @param {() => void} onChange
   */
  constructor(profile, onChange) {
    this.profile = profile;
    this.onChange = onChange;
    this.duration = profile.data.duration;
    this.tracks = this.duration ? this.makeTracks() : [];
    byId("timeline", HTMLElement).hidden = !this.duration;
    byId("track-names", HTMLElement).append(...this.tracks.map(({ button }) => button));
    this.area.append(...this.tracks.map(({ canvas }) => canvas));
    this.area.onpointerdown = (event) => this.drag(event);
    for (const input of this.inputs) {
      input.onchange = () => {
        const [from, to] = this.inputs.map(({ valueAsNumber }) => valueAsNumber * 1e9);
        this.markRange(from || 0, Number.isNaN(to) ? Infinity : to);
        onChange();
      };
    }
    this.markRange(0, Infinity);
  }

  /** @returns {Track[]} */
  makeTracks() {
    const { data, samples } = this.profile;
    const weights = new Float64Array(data.threads.length);
    for (let i = 0; i < samples.thread.length; i++) weights[samples.thread[i]] += samples.weight[i];
    const busy = [...weights.keys()]
      .filter((i) => weights[i])
      .sort((a, b) => weights[b] - weights[a]);
    const groups = busy.slice(0, MOST_TRACKS).map((thread) => [thread]);
    if (busy.length > MOST_TRACKS) groups.push(busy.slice(MOST_TRACKS));

    return groups.map((threads) => {
      const { name, id, process, pid } = data.threads[threads[0]];
      const label = threads.length > 1 ? `${threads.length} more` : name || `thread ${id}`;
      const title =
        threads.length > 1 || !id ? label : `${label}: thread ${id} of ${process}, pid ${pid}`;
      const weight = threads.reduce((sum, thread) => sum + weights[thread], 0);
      const button = element(
        "button",
        { title, ariaPressed: "false", onclick: () => this.toggle(threads) },
        element("span", {}, label),
        element("small", {}, weightText(data, weight)),
      );
      return { threads, button, canvas: element("canvas", {}) };
    });
  }

  /** @param {number[]} threads */
  toggle(threads) {
    for (const thread of threads)
      this.filter.threads.delete(thread) || this.filter.threads.add(thread);
    this.markThreads();
    this.onChange();
  }

  markThreads() {
    for (const { threads, button, canvas } of this.tracks) {
      const chosen = this.filter.threads.has(threads[0]);
      button.ariaPressed = String(chosen);
      canvas.classList.toggle("left-out", !chosen && this.filter.threads.size > 0);
    }
  }

  /** @type {(start: number, end: number) => void} */
  markRange(start, end) {
    const from = (this.filter.from = Math.min(start, end));
    const to = (this.filter.to = Math.max(start, end));
    [from, to].forEach((wanted, i) => {
      const time = Math.min(wanted, this.duration);
      this.inputs[i].value = (time / 1e9).toFixed(3);
      this.area.style.setProperty(i ? "--to" : "--from", `${(100 * time) / this.duration}%`);
    });
  }

  clear() {
    this.filter.threads.clear();
    this.markThreads();
    this.markRange(0, Infinity);
  }

  /** @param {PointerEvent} start A click with no drag selects all the time again. */
  drag(start) {
    if (start.button) return;
    const { left, width } = this.area.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const timeAt = ({ clientX }) => {
      const share = Math.max((clientX - left) / width, 0);
      return share >= 1 ? Infinity : Math.round((share * this.duration) / 1e6) * 1e6;
    };
    /** @param {PointerEvent} event */
    const follow = (event) => {
      if (Math.abs(event.clientX - start.clientX) < 3) this.markRange(0, Infinity);
      else this.markRange(timeAt(start), timeAt(event));
    };
    this.area.setPointerCapture(start.pointerId);
    this.area.onpointermove = follow;
    this.area.onpointerup = (event) => {
      this.area.onpointermove = this.area.onpointerup = null;
      follow(event);
      this.onChange();
    };
  }

  /**
   * For each track, the share of each bin's time by category. A sample stands for the time before it.
   * @param {number} binCount
   */
  fillBins(binCount) {
    const { data, samples } = this.profile;
    const { time, thread, weight, category } = samples;
    const stride = data.categories.length;
    const bins = this.tracks.map(() => new Float32Array((binCount + 1) * stride));
    /** @type {Float32Array[]} */
    const binsOfThread = [];
    this.tracks.forEach(({ threads }, i) =>
      threads.forEach((one) => (binsOfThread[one] = bins[i])),
    );
    const scale = binCount / this.duration;
    for (let i = 0; i < time.length; i++) {
      const end = time[i] * scale;
      for (let at = Math.max(end - weight[i] * scale, 0); at < end; at = Math.floor(at) + 1) {
        const bin = Math.floor(at);
        binsOfThread[thread[i]][bin * stride + category[i]] += Math.min(bin + 1, end) - at;
      }
    }
    return bins;
  }

  draw() {
    if (!this.tracks.length) return;
    const width = this.area.clientWidth;
    const binCount = Math.ceil(width / BIN_PIXELS);
    const colors = this.profile.data.categories.map((name) => colorOf(name, { solid: true }));
    const height = this.tracks[0].canvas.clientHeight;
    const binsOfTrack = this.fillBins(binCount);
    // A program that gets little CPU still fills the height.
    const peak = binsOfTrack.reduce((most, bins) => bins.reduce((a, b) => Math.max(a, b), most), 0);
    binsOfTrack.forEach((bins, i) => {
      const context = blankCanvas(this.tracks[i].canvas);
      for (let bin = 0; bin < binCount; bin++) {
        const shares = bins.subarray(bin * colors.length, (bin + 1) * colors.length);
        const sum = shares.reduce((a, b) => a + b);
        const scale = (height - 2) / Math.max(Math.min(peak, 1), sum);
        let y = height;
        shares.forEach((share, category) => {
          if (!share) return;
          context.fillStyle = colors[category];
          context.fillRect(bin * BIN_PIXELS, (y -= share * scale), BIN_PIXELS, share * scale);
        });
      }
    });
    const marks = [0, 0.25, 0.5, 0.75, 1].map((part) => timeText(part * this.duration));
    byId("ruler", HTMLElement).replaceChildren(...marks.map((text) => element("span", {}, text)));
  }
}
