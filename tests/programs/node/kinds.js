// Spends time in a regular expression, in WebAssembly, and in each way to define a function.
"use strict";
const { repeat } = require("./clock");

const text = "abcdefgh".repeat(2000);
function matches() {
  return /(?:[a-f]+g?h)+\d/y.test(text);
}

// (import "js" "back" (func $back)) (func $spin (export "spin") (param i32)
//   (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))) (call $back))
const name = (word) => [word.length, ...Buffer.from(word)];
const sized = (bytes) => [bytes.length, ...bytes];
const section = (id, ...bytes) => [id, ...sized(bytes)];
const bytes = [
  ...Buffer.from("\0asm\x01\0\0\0"),
  ...section(1, 2, 0x60, 0, 0, 0x60, 1, 0x7f, 0),
  ...section(2, 1, ...name("js"), ...name("back"), 0, 0),
  ...section(3, 1, 1),
  ...section(7, 1, ...name("spin"), 0, 1),
  ...section(
    10,
    1,
    ...sized([0, 3, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 13, 0, 11, 0x10, 0, 11]),
  ),
  ...section(0, ...name("name"), ...section(1, 1, 1, ...name("spin"))),
];

function burn() {
  let x = 0;
  for (let i = 0; i < 5e5; i++) x = (x * 31 + i) & 0xffffff;
  return x;
}

const js = { back: burn };
const { spin } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes)), { js })
  .exports;
function callsWasm() {
  spin(3e6);
}

class Shape {
  constructor() {
    burn();
  }
  größe() {
    burn();
  }
}
const table = {};
table.assigned = function () {
  burn();
};
const 箭头 = () => burn() + 1;
function* generator() {
  yield burn();
}
function everyKind() {
  new Shape().größe();
  table.assigned();
  箭头();
  [...generator()].forEach(() => burn());
}

[matches, everyKind, callsWasm].forEach((work) => repeat(0.3, work));
