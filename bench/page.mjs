// Times a page of `stacktick view` in Chromium: its first drawing, and the answer to each action.
import { withPage } from "../tests/readers/browser.mjs";

await withPage(process.argv[2], async (page) => {
  const drawn = await page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => done(performance.now()))),
  );
  console.log(`${"first drawing".padEnd(18)} ${drawn.toFixed(0).padStart(6)} ms`);

  // The browser times each event, up to the paint that follows it. It reports none under 16 ms.
  await page.evaluate(() => {
    window.durations = [];
    const observer = new PerformanceObserver((list) =>
      window.durations.push(...list.getEntries().map(({ duration }) => duration)),
    );
    observer.observe({ type: "event", durationThreshold: 16 });
  });
  const tracks = await page.locator("#track-area").boundingBox();
  const actions = {
    zoom: () => page.click("#flame", { position: { x: 30, y: 200 } }),
    "choose a function": () => page.click("#function-rows tr:nth-child(3)"),
    sort: () => page.click("#function-head th:nth-child(2) button"),
    "select a range": async () => {
      await page.mouse.move(tracks.x + 0.1 * tracks.width, tracks.y + 5);
      await page.mouse.down();
      await page.mouse.move(tracks.x + 0.8 * tracks.width, tracks.y + 5);
      await page.mouse.up();
    },
    reset: () => page.click("#reset"),
    invert: () => page.click("#inverted"),
    "zoom, inverted": () => page.click("#flame", { position: { x: 3, y: 28 } }),
    search: () => page.press("#search", "7"),
  };
  for (const [name, act] of Object.entries(actions)) {
    await act();
    await page.waitForTimeout(500);
    const slowest = await page.evaluate(() => Math.max(16, ...window.durations.splice(0)));
    console.log(`${name.padEnd(18)} ${String(slowest).padStart(6)} ms`);
  }
});
