#!/usr/bin/env python3
"""Compares stacktick with `node --cpu-prof` on tsc: the time that each adds, and the top functions.

Usage: compare.py [cost|shares] [RUNS]. It uses the node on PATH, and needs scripts/install-node-tools.
"""
import json
import math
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


def innermost_javascript(profile):
    """Counts samples by their innermost function of tsc, as --cpu-prof has no native frames."""
    nodes = {node["id"]: node["callFrame"] for node in profile["nodes"]}
    parents = {child: node["id"] for node in profile["nodes"] for child in node.get("children", ())}
    counts = Counter()
    for node in profile["samples"]:
        while node and "Garbage" not in nodes[node]["functionName"] and not nodes[node]["url"].endswith("tsc.js"):
            node = parents.get(node)
        if node and nodes[node]["url"].endswith("tsc.js"):
            counts[f"{nodes[node]['functionName'] or '(anonymous)'}:{nodes[node]['lineNumber'] + 1}"] += 1
    return counts


def shares(folder, runs):
    """Both profilers watch the same runs."""
    ours, theirs = Counter(), Counter()
    for _ in range(runs):
        run(folder, TOOL, "record", "-q", "--", "node", "--cpu-prof", "--cpu-prof-name=node.cpuprofile", *TSC)
        pid = json.loads(run(folder, TOOL, "info", "--json"))["processes"][0]["pid"]
        main_thread = run(folder, TOOL, "export", "--thread", pid, "--format", "cpuprofile", "-o", "-")
        ours += innermost_javascript(json.loads(main_thread))
        theirs += innermost_javascript(json.loads(Path(folder, "node.cpuprofile").read_text()))
    totals = ours.total(), theirs.total()
    print(f"{'function':48} stacktick  --cpu-prof  difference in standard errors ({totals[0]} and {totals[1]} samples)")
    for name, count in (ours + theirs).most_common(20):
        pooled = count / sum(totals)
        error = math.sqrt(pooled * (1 - pooled) * (1 / totals[0] + 1 / totals[1]))
        mine, other = ours[name] / totals[0], theirs[name] / totals[1]
        print(f"{name:48} {mine:9.2%}  {other:10.2%}  {(mine - other) / error:+.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in [{"cost": cost, "shares": shares}[sys.argv[1]]] if sys.argv[1:] else [cost, shares]:
            part(scratch, int(sys.argv[2]) if sys.argv[2:] else 7)
