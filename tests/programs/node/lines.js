// Two loops in one function take turns. It prints the share of the first, as it measures it.
"use strict";
const { cpuSeconds, repeat } = require("./clock");

const rounds = Number(process.argv[2]);
const spent = [0, 0];

// prettier-ignore
function twoLoops(x) {
  const start = cpuSeconds();
  for (let i = 0; i < 3 * rounds; i++) x = (x * 31 + i) & 0xffffff; // first loop
  const middle = cpuSeconds();
  for (let i = 0; i < rounds; i++) x = (x * 31 + i) & 0xffffff; // second loop
  spent[0] += middle - start;
  spent[1] += cpuSeconds() - middle;
  return x;
}

repeat(1.5, () => twoLoops(1));
console.log(spent[0] / (spent[0] + spent[1]));
