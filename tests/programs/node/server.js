// Serves itself on loopback for some seconds, and checks every answer. In a right profile, only
// serveSum calls addUp, and only serveText calls spell.
"use strict";
const assert = require("assert");
const http = require("http");

function addUp(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum + i * i) % 65521;
  return sum;
}

function spell(count) {
  return Array.from({ length: count }, (_, i) => ({ word: `word ${i}` }));
}

const serveSum = (response) => response.end(String(addUp(20000)));
const serveText = (response) => response.end(JSON.stringify(spell(300)));

const server = http.createServer((request, response) => {
  (request.url === "/sum" ? serveSum : serveText)(response);
});

async function load(url, end) {
  const expected = await (await fetch(url)).text();
  while (Date.now() < end) assert.strictEqual(await (await fetch(url)).text(), expected);
}

server.listen(0, "127.0.0.1", async () => {
  const base = `http://127.0.0.1:${server.address().port}`;
  const end = Date.now() + 1000 * Number(process.argv[2]);
  await Promise.all(["/sum", "/text", "/sum", "/text"].map((path) => load(base + path, end)));
  server.close();
  server.closeAllConnections();
});
