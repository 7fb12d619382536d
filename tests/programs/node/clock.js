"use strict";

// Counted in CPU time, so that a loaded machine gets as many samples as an idle one.
function cpuSeconds() {
  const { user, system } = process.threadCpuUsage?.() ?? process.cpuUsage();
  return (user + system) / 1e6;
}

function repeat(seconds, work) {
  for (const end = cpuSeconds() + seconds; cpuSeconds() < end;) work();
}

module.exports = { cpuSeconds, repeat };
