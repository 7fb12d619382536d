#!/usr/bin/env python3
"""Compares stacktick with `node --cpu-prof` on tsc: the time that each adds, and the top functions.

Usage: compare.py [cost|shares] [RUNS]. It uses the node on PATH, and needs scripts/install-node-tools.
"""
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOL = ROOT / "build" / "bin" / "stacktick"
LIBRARY = ROOT / "node_modules" / "typescript" / "lib"
TSC = [LIBRARY / "tsc.js", "--noEmit", "--lib", "esnext,dom", LIBRARY / "typescript.d.ts"]
FRAMELESS = re.compile("Builtins_(Call|.*IC|.*Baseline|StrictEqual|ToBoolean|FindOrderedHash|StringEqual)")


def run(folder, *command):
    return subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def cost(folder, runs):
    ways = {"bare": [["node", *TSC]],
            "stacktick": [[TOOL, "record", "-q", "--", "node", *TSC], [TOOL, "report"]],
            "node --cpu-prof": [["node", "--cpu-prof", *TSC]]}
    times = {name: [] for name in ways}
    for _ in range(runs):
        for name, commands in ways.items():
            start = time.monotonic()
            for command in commands:
                run(folder, *command)
            times[name].append(1000 * (time.monotonic() - start))
    bare = statistics.median(times.pop("bare"))
    print(f"tsc alone takes {bare:.0f} ms")
    for name, taken in times.items():
        print(f"{name} adds {statistics.median(taken) - bare:.0f} ms")


def innermost_javascript(profile, skip_callers_of_builtins=False):
    """Counts samples by their innermost function of tsc, as --cpu-prof has no native frames.

    --cpu-prof leaves out the collector, and stops before it writes its file on exit. It also follows
    frame pointers alone, and so misses the function that has called a builtin with no frame.
    """
    frames = {node["id"]: node["callFrame"] for node in profile["nodes"]}
    parents = {child: node["id"] for node in profile["nodes"] for child in node.get("children", ())}
    counts = Counter()
    for node in profile["samples"]:
        if skip_callers_of_builtins and FRAMELESS.match(frames[node]["functionName"]):
            node = parents.get(parents[node])
        while node and not frames[node]["url"].endswith("tsc.js"):
            node = None if re.search("CollectGarbage|^exit$", frames[node]["functionName"]) else parents.get(node)
        if node:
            counts[f"{frames[node]['functionName'] or '(anonymous)'}:{frames[node]['lineNumber'] + 1}"] += 1
    return counts


def shares(folder, runs):
    """Both profilers watch the same runs."""
    ours, imitation, theirs = Counter(), Counter(), Counter()
    for _ in range(runs):
        run(folder, TOOL, "record", "-q", "--", "node", "--cpu-prof", "--cpu-prof-name=node.cpuprofile", *TSC)
        pid = json.loads(run(folder, TOOL, "info", "--json"))["processes"][0]["pid"]
        main_thread = json.loads(run(folder, TOOL, "export", "--thread", pid, "--keep-dispatch",
                                     "--format", "cpuprofile", "-o", "-"))
        ours += innermost_javascript(main_thread)
        imitation += innermost_javascript(main_thread, skip_callers_of_builtins=True)
        theirs += innermost_javascript(json.loads(Path(folder, "node.cpuprofile").read_text()))

    def beside_theirs(counts, name):
        pooled = (counts[name] + theirs[name]) / (counts.total() + theirs.total())
        error = math.sqrt(pooled * (1 - pooled) * (1 / counts.total() + 1 / theirs.total()))
        share = counts[name] / counts.total()
        return f"{share:9.2%} ({(share - theirs[name] / theirs.total()) / error:+4.1f})"

    print(f"{ours.total()} and {theirs.total()} samples; in brackets, standard errors from --cpu-prof")
    print(f"{'function':46} --cpu-prof  stacktick        with its blind spot")
    for name, _ in (ours + theirs).most_common(20):
        print(f"{name:46} {theirs[name] / theirs.total():10.2%}", beside_theirs(ours, name),
              beside_theirs(imitation, name))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in [{"cost": cost, "shares": shares}[sys.argv[1]]] if sys.argv[1:] else [cost, shares]:
            part(scratch, int(sys.argv[2]) if sys.argv[2:] else 7)
