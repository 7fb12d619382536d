import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/**
 * Opens a file in headless Chromium, offline, and calls `use` with the page and a list that gathers
 * its errors, dialogs and requests.
 */
export async function withPage(path, use, options = {}) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  try {
    const viewport = { width: 1280, height: 800 };
    const page = await browser.newPage({ viewport, offline: true, ...options });
    const url = pathToFileURL(path).href;
    const trouble = [];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => trouble.push(error.stack));
    page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
    page.on("request", (request) => request.url() !== url && trouble.push(request.url()));
    page.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
    await page.goto(url);
    return await use(page, trouble);
  } finally {
    await browser.close();
  }
}
