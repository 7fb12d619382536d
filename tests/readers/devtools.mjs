// Prints what Chrome DevTools' model makes of a .cpuprofile or a trace: microseconds by function.
import { readFileSync } from "node:fs";
import * as Trace from "@paulirish/trace_engine";

const file = JSON.parse(readFileSync(process.argv[2], "utf8"));
const isCPUProfile = !file.traceEvents;
const { SamplesIntegrator } = Trace.Helpers.SamplesIntegrator;
const trace = isCPUProfile ? SamplesIntegrator.createFakeTraceFromCpuProfile(file, 1) : file;
const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(trace.traceEvents, { isCPUProfile, metadata: trace.metadata });
const { data } = model.parsedTrace();

const seen = { self: {}, total: {}, hits: {}, lines: {}, threads: [] };
const add = (sums, key, amount) => (sums[key] = (sums[key] ?? 0) + amount);

function visit(node, callers) {
  const name = node.entry.callFrame?.functionName;
  const counts = name && name !== "(idle)";
  if (counts) add(seen.self, name, node.selfTime);
  if (counts && !callers.includes(name)) add(seen.total, name, node.entry.dur);
  for (const child of node.children) visit(child, [...callers, name]);
}

for (const thread of Trace.Handlers.Threads.threadsInTrace(data)) {
  seen.threads.push(thread.name);
  for (const root of thread.tree.roots) visit(root, []);
}
for (const threads of data.Samples.profilesInProcess.values()) {
  for (const { parsedProfile } of threads.values()) {
    for (const { functionName, self, positionTicks } of parsedProfile.nodes()) {
      if (functionName !== "(idle)") add(seen.hits, functionName, self);
      for (const { line, ticks } of positionTicks ?? []) {
        add(seen.lines, `${functionName}:${line}`, ticks);
      }
    }
    parsedProfile.lines?.forEach((line, i) => {
      if (line) add(seen.lines, `${parsedProfile.nodeByIndex(i).functionName}:${line}`, 1);
    });
  }
}
console.log(JSON.stringify(seen));
