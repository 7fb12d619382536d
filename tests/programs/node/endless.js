// Says its pid once it has worked for a while, and never ends.
"use strict";
const { writeSync } = require("fs");
const { repeat } = require("./clock");

function step(x) {
  for (let i = 0; i < 1000; i++) x = (x * 31 + i) & 0xffffff;
  return x;
}

function batch() {
  let x = 0;
  for (let i = 0; i < 1000; i++) x = step(x);
  return x;
}

function forever() {
  repeat(0.2, batch);
  writeSync(1, `${process.pid}\n`);
  for (;;) batch();
}

forever();
