// Checks a file against speedscope's schema, opens it in speedscope, and prints the percentages in
// the table of its Sandwich view, for each thread.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";
import { withPage } from "./browser.mjs";

const require = createRequire(import.meta.url);
const path = process.argv[2];
const file = JSON.parse(readFileSync(path, "utf8"));
const ajv = new Ajv();
if (!ajv.validate(require("speedscope/dist/release/file-format-schema.json"), file)) {
  throw new Error(ajv.errorsText());
}

async function readTables(page) {
  await page.setInputFiles("input[type=file]", path);
  await page.getByText(file.profiles[file.activeProfileIndex].name).first().waitFor();
  await page.keyboard.press("3");
  for (let i = 0; i < file.activeProfileIndex; i++) await page.keyboard.press("p");
  const tables = {};
  for (const { name } of file.profiles) {
    await page.getByText(name).first().waitFor();
    await page.locator("td:visible").first().waitFor();
    await page.evaluate(() => new Promise(requestAnimationFrame));
    tables[name] = await page
      .locator("tr:has(td):visible")
      .evaluateAll((rows) =>
        rows.map(({ cells }) => [...cells].map(({ textContent }) => textContent)),
      );
    await page.keyboard.press("n");
  }
  return tables;
}

const application = require.resolve("speedscope/dist/release/index.html");
const viewport = { width: 800, height: 2400 };
console.log(JSON.stringify(await withPage(application, readTables, { viewport })));
