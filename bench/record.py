#!/usr/bin/env python3
"""What recording costs, beside other profilers, in one run. Needs a quiet machine.

ASYNC_PROFILER_LIB names a libasyncProfiler.so. A peer or a workload that is not installed is left out.
"""
import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ROOT / "bench" / "workloads"
TYPESCRIPT = ROOT / "node_modules" / "typescript" / "lib"
TOOL = ROOT / "build" / "bin" / "stacktick"
ASYNC_PROFILER = os.environ.get("ASYNC_PROFILER_LIB", "")
START_TIME = re.compile(r"^(program|child|thread) (\S+)$", re.MULTILINE)

Command = list[str | Path]
COMMANDS: dict[str, Command] = {
    "true": ["/bin/true"],
    "sqlite": ["sqlite3", ":memory:", f".read {WORKLOADS}/query.sql"],
    "python": [sys.executable, ROOT / "bench" / "python" / "parse.py"],
    "g++": ["g++", "-O2", "-c", WORKLOADS / "compile.cc", "-o", "/dev/null"],
    "javac": ["java", "-cp", ".", "Compile"],
    "tsc": ["node", TYPESCRIPT / "tsc.js", "--noEmit", "--lib", "esnext,dom", TYPESCRIPT / "typescript.d.ts"],
}


def run(command: Command) -> str:
    return subprocess.run(command, check=True, text=True, errors="replace", stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def profilers(command: Command, hz: int) -> dict[str, list[Command]]:
    """Each profiler that gives whole stacks for this command, with its steps up to a report."""
    steps: dict[str, list[Command]] = {
        "stacktick": [[TOOL, "record", "-q", "-F", str(hz), "--", *command], [TOOL, "report"]]}
    options = f"start,quiet,event=cpu,interval={1000000 // hz}us,collapsed,file=stacks-%p"
    if command[0] == "node":
        steps["node --cpu-prof"] = [["node", "--cpu-prof", *command[1:]]]
    elif command[0] == "java":
        steps["JFR"] = [["java", "-XX:StartFlightRecording=settings=profile,filename=java.jfr", *command[1:]]]
        if ASYNC_PROFILER:
            steps["async-profiler"] = [["java", f"-agentpath:{ASYNC_PROFILER}={options}", *command[1:]]]
    else:
        if ASYNC_PROFILER:
            steps["async-profiler"] = [["env", f"LD_PRELOAD={ASYNC_PROFILER}",
                                        f"ASPROF_COMMAND={options},cstack=dwarf", *command]]
        if shutil.which("perf"):
            steps["perf"] = [
                ["perf", "record", "-qN", "--no-bpf-event", "-F", str(hz), "--call-graph", "dwarf", "-o", "perf.data",
                 "--", *command],
                ["perf", "report", "--stdio", "--no-inline", "-i", "perf.data"]]
    return steps


def show(label: str, unit: str, figures: dict[str, list[float]]) -> None:
    """Prints each one's median and middle half, and what share of each peer's figure ours is."""
    print(label)
    ours = statistics.median(figures["stacktick"])
    for name, values in figures.items():
        low, median, high = statistics.quantiles(values, method="inclusive")
        ratio = f"  ratio {ours / median:.2f}" if name != "stacktick" and median > 0 else ""
        print(f"  {name:16}{median:8.1f} {unit}  ({low:.1f} to {high:.1f}){ratio}", flush=True)


def cost(name: str, runs: int) -> None:
    """The time added until the report is out.

    Each round runs all in a new order, and compares them with its own bare run, so that drift hits
    all alike. A shared host only ever adds time, so the fastest runs are compared too.
    """
    command = COMMANDS[name]
    if not shutil.which(command[0]) or (name == "tsc" and not TYPESCRIPT.exists()):
        print(f"{name}: not installed")
        return
    if name == "javac":
        run(["javac", "-d", ".", ROOT / "tests" / "programs" / "java" / "Compile.java"])
    steps = {"bare": [command], **profilers(command, 1000)}
    times: dict[str, list[float]] = {tool: [] for tool in steps}
    for _ in range(runs + 1):
        for tool in random.sample(list(steps), len(steps)):
            start = time.monotonic()
            for step in steps[tool]:
                run(step)
            times[tool].append(1000 * (time.monotonic() - start))
    bare = times.pop("bare")[1:]
    show(f"{name} ({statistics.median(bare):.0f} ms alone)", "ms",
         {tool: [own - alone for own, alone in zip(taken[1:], bare)] for tool, taken in times.items()})
    print(f"  fastest runs: {min(bare):.0f} ms alone",
          *(f"{tool} {min(taken[1:]) - min(bare):+.1f}" for tool, taken in times.items()), sep=", ")
    info = json.loads(run([TOOL, "info", "--json"]))
    if name != "true":
        print(f"  {info['samples']} samples, {info['rooted']:.1%} rooted, "
              f"{os.path.getsize('stacktick.profile') / info['samples']:.1f} bytes each")


def stall(depth: int, runs: int) -> None:
    """How long one sample stops a thread."""
    run(["cc", "-O2", "-g", WORKLOADS / "stall.c", "-o", "stall"])
    steps = profilers(["./stall", str(depth), "1"], 10000)
    stalls: dict[str, list[float]] = {tool: [] for tool in steps}
    for _ in range(runs):
        for tool, commands in steps.items():
            stalls[tool] += map(float, re.findall(r"stall_us (\S+)", run(commands[0])))
    show(f"stall at depth {depth}", "us", stalls)


def starts(runs: int) -> None:
    """The time added to starting a program, a forked child and a thread."""
    run(["cc", "-O2", "-g", "-pthread", WORKLOADS / "starts.c", "-o", "starts"])
    added: dict[str, dict[str, list[float]]] = {}
    for _ in range(runs):
        bare = dict(START_TIME.findall(run(["./starts"])))
        for tool, commands in profilers(["./starts"], 1000).items():
            for kind, taken in START_TIME.findall(run(commands[0])):
                added.setdefault(kind, {}).setdefault(tool, []).append(float(taken) - float(bare[kind]))
    for kind, figures in added.items():
        show(f"starting a {kind} ({bare[kind]} us alone)", "us", figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: stall starts {' '.join(COMMANDS)}")
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()
    os.environ.pop("DEBUGINFOD_URLS", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for case in arguments.cases or ["stall", "starts", *COMMANDS]:
            if case == "stall":
                stall(10, arguments.runs)
                stall(100, arguments.runs)
            elif case == "starts":
                starts(arguments.runs)
            else:
                cost(case, arguments.runs)


if __name__ == "__main__":
    main()
