// Makes functions of one shape, runs each and drops it, so that the next gets the same addresses.
// In a right profile, outerN calls innerN for the same N, and nothing else does. Needs --expose-gc.
"use strict";
const { cpuSeconds } = require("./clock");

function make(number) {
  return new Function(`
    function inner${number}(x) {
      for (let i = 0; i < 2000; i++) x = (x * 31 + i) & 0xffffff;
      return x;
    }
    return function outer${number}(rounds) {
      let x = 0;
      for (let i = 0; i < rounds; i++) x = inner${number}(x) + [i].length;
      return x;
    };`)();
}

// Each generation is called through a function of its parity, which gives away a stale name.
const even = (work, rounds) => work(rounds) + 1;
const odd = (work, rounds) => work(rounds) + 2;

const survivor = make(1);
for (let number = 2, end = cpuSeconds() + Number(process.argv[2]); cpuSeconds() < end; number++) {
  (number % 2 ? odd : even)(make(number), number % 3 ? 100 : 2000);
  odd(survivor, 100);
  globalThis.gc();
}
