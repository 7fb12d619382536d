// An HTTP server on loopback that compiles new functions for every request and drops old ones. Now
// and then it runs a child process. It prints its port and its process id.
"use strict";
const http = require("http");
const vm = require("vm");
const { execFile } = require("child_process");

const handlers = new Array(200);
let made = 0;

function makeHandler() {
  const id = made++;
  const source = `(function handler${id}(rows) {
    function score${id}(row, round) { return (row.value * ${id % 97} + round) % 1013; }
    let sum = 0;
    for (let round = 0; round < 300; round++)
      for (const row of rows) sum += score${id}(row, round);
    return sum;
  })`;
  handlers[id % handlers.length] = vm.runInThisContext(source, { filename: `made-${id}.js` });
}

function answer(request, response) {
  makeHandler();
  const rows = Array.from({ length: 200 }, (_, value) => ({ value, name: `row ${value}` }));
  const sums = [1, 2, 3, 40].map((age) => {
    const handler = handlers[Math.max(made - age, 0) % handlers.length];
    return handler(JSON.parse(JSON.stringify(rows)));
  });
  if (made % 200 === 0) execFile("ls", ["/"], () => {});
  response.end(JSON.stringify(sums));
}

const server = http.createServer(answer);
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log(server.address().port, process.pid));
