// Times a page of `stacktick view` in Chromium: its first drawing, and the answer to each action.
import { withPage } from "../tests/readers/browser.mjs";

await withPage(process.argv[2], async (page) => {
  // The main thread's CPU time means something on a busy machine too.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  let used = 0;
  async function cpuSinceLast() {
    const { metrics } = await devtools.send("Performance.getMetrics");
    const before = used;
    used = 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
    return used - before;
  }
  const report = (name, ...times) =>
    console.log(name.padEnd(18), ...times.map((time) => time.toFixed(0).padStart(8)));

  console.log(`${"".padEnd(18)}  wall ms   CPU ms`);
  const drawn = await page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => done(performance.now()))),
  );
  report("first drawing", drawn);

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
  await page.waitForTimeout(2000);
  await cpuSinceLast();
  for (const [name, act] of Object.entries(actions)) {
    await act();
    await page.waitForTimeout(500);
    const slowest = await page.evaluate(() => Math.max(16, ...window.durations.splice(0)));
    report(name, slowest, await cpuSinceLast());
  }
});
