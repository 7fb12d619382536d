/** @type {Record<string, [hue: number, chroma: number, lift?: number]>} */
const TONES = {
  native: [245, 0.07],
  kernel: [15, 0.09],
  other: [60, 0.09],
  JavaScript: [95, 0.125, 0.06],
  WebAssembly: [275, 0.1],
  Java: [150, 0.11],
  Dart: [195, 0.1],
  Python: [130, 0.12],
  Lua: [175, 0.1],
  "collecting garbage": [48, 0.14],
  compiling: [315, 0.1],
  waiting: [250, 0.008],
  slower: [25, 0.15],
  faster: [245, 0.13],
  match: [340, 0.16],
  unchanged: [0, 0],
};

export const DARK_SCHEME = matchMedia("(prefers-color-scheme: dark)");

/**
 * @param {string} tone A category, or a kind of change.
 * @param {object} [options]
 * @param {number} [options.seed] Varies the shade, to tell neighbours apart.
 * @param {number} [options.strength] From 0, which is grey, to 1.
 * @param {boolean} [options.solid] For marks that carry no text, and so can stand out more.
 */
export function colorOf(tone, { seed = 0, strength = 1, solid = false } = {}) {
  const [hue, chroma, lift = 0] = TONES[tone] ?? TONES.other;
  const shade = ((seed * 0.618) % 1) * 0.05 + strength * 0.07;
  const lightness = solid ? 0.7 : DARK_SCHEME.matches ? 0.33 + shade : 0.92 - shade;
  return `oklch(${lightness + lift} ${chroma * strength * (solid ? 1.25 : 1)} ${hue})`;
}

/** @param {string} name A custom property of style.css. */
export function themeColor(name) {
  return getComputedStyle(document.body).getPropertyValue(name);
}
