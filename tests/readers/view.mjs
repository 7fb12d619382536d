// Does things to a page of `stacktick view`, as a user would, and prints what it shows after each.
// The steps are a JSON list of [action, ...arguments].
import { withPage } from "./browser.mjs";

const ROW_HEIGHT = 19;

function snapshot() {
  const text = (id) => document.getElementById(id).textContent;
  const rows = (id) =>
    [...document.getElementById(id).rows].map(({ cells }) =>
      [...cells].map((cell) =>
        [...cell.childNodes].map((part) => part.textContent).filter(Boolean),
      ),
    );
  const canvas = document.getElementById("flame");
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return {
    ...Object.fromEntries(
      ["title", "summary", "status", "matched", "chosen", "legend", "tooltip"].map((id) => [
        id,
        text(id),
      ]),
    ),
    ...Object.fromEntries(
      ["function-rows", "callers", "callees", "source-rows"].map((id) => [id, rows(id)]),
    ),
    range: ["from", "to"].map((id) => document.getElementById(id).value),
    painted: pixels.reduce((hash, value) => (hash * 31 + value) % 1000003, 0),
    background: getComputedStyle(document.body).backgroundColor,
    images: document.images.length,
  };
}

async function across(page, id, share) {
  const { x, y, width } = await page.locator(`#${id}`).boundingBox();
  return [x + share * width, y + 5];
}

const actions = {
  look() {},
  click: (page, selector) => page.locator(selector).first().click(),
  fill: (page, selector, text) => page.fill(selector, text),
  scheme: (page, colorScheme) => page.emulateMedia({ colorScheme }),
  async keys(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
  },
  async box(page, share, row) {
    const [x, y] = await across(page, "flame", share);
    await page.mouse.click(x, y + row * ROW_HEIGHT);
  },
  async drag(page, from, to) {
    await page.mouse.move(...(await across(page, "track-area", from)));
    await page.mouse.down();
    await page.mouse.move(...(await across(page, "track-area", to)), { steps: 3 });
    await page.mouse.up();
  },
};

const seen = await withPage(process.argv[2], async (page, trouble) => {
  const snapshots = [];
  for (const [action, ...rest] of JSON.parse(process.argv[3])) {
    await actions[action](page, ...rest);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    snapshots.push(await page.evaluate(snapshot));
  }
  return { snapshots, trouble };
});
console.log(JSON.stringify(seen));
