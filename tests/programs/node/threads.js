// Works in a named worker, on libuv's thread pool and in a child process.
"use strict";
const { fork } = require("child_process");
const { pbkdf2 } = require("crypto");
const { Worker, isMainThread } = require("worker_threads");
const { repeat } = require("./clock");

function burn() {
  let x = 0;
  for (let i = 0; i < 1e6; i++) x = (x * 31 + i) & 0xffffff;
  return x;
}

function inWorker() {
  repeat(0.2, burn);
}

function inChild() {
  repeat(0.2, burn);
}

if (!isMainThread) {
  inWorker();
} else if (process.send) {
  inChild();
} else {
  new Worker(__filename, { name: "resizes the thumbnails" }).on("exit", () => {
    pbkdf2("password", "salt", 300000, 64, "sha512", () => fork(__filename));
  });
}
