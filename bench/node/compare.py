#!/usr/bin/env python3
"""Compares stacktick with `node --cpu-prof` on tsc's top functions, and on a program whose answer is known.

Usage: compare.py [RUNS]. It uses the node on PATH, and needs scripts/install-node-tools.
"""
import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOL = ROOT / "build" / "bin" / "stacktick"
LIBRARY = ROOT / "node_modules" / "typescript" / "lib"
TSC = [LIBRARY / "tsc.js", "--noEmit", "--lib", "esnext,dom", LIBRARY / "typescript.d.ts"]


def run(folder, *command):
    return subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def javascript_stacks(profile):
    """Counts samples by their functions of tsc, innermost first, as --cpu-prof has no native frames.

    --cpu-prof leaves out the collector, and stops before it writes its file on exit.
    """
    frames = {node["id"]: node["callFrame"] for node in profile["nodes"]}
    parents = {child: node["id"] for node in profile["nodes"] for child in node.get("children", ())}
    stacks = Counter()
    for node, count in Counter(profile["samples"]).items():
        stack = []
        while node and not re.search("CollectGarbage|^exit$", frames[node]["functionName"]):
            if frames[node]["url"].endswith("tsc.js"):
                stack.append(f"{frames[node]['functionName'] or '(anonymous)'}:{frames[node]['lineNumber'] + 1}")
            node = parents.get(node)
        if stack and not node:
            stacks[tuple(stack)] += count
    return stacks


def both_profiles(folder, *arguments):
    """Both profilers watch the same run. Returns our profile of the main thread, and Node's."""
    run(folder, TOOL, "record", "-q", "--", "node", "--cpu-prof", "--cpu-prof-name=node.cpuprofile", *arguments)
    pid = json.loads(run(folder, TOOL, "info", "--json"))["processes"][0]["pid"]
    ours = run(folder, TOOL, "export", "--thread", pid, "--keep-dispatch", "--format", "cpuprofile", "-o", "-")
    return json.loads(ours), json.loads(Path(folder, "node.cpuprofile").read_text())


def samples_under(profile, name):
    nodes, hits = {node["id"]: node for node in profile["nodes"]}, Counter(profile["samples"])

    def total(node):
        return hits[node["id"]] + sum(total(nodes[child]) for child in node.get("children", ()))

    return sum(total(node) for node in nodes.values() if node["callFrame"]["functionName"] == name)


def known_answer(folder):
    """`caller` does nothing but call `lookups`, whose property loads go through a builtin with no frame."""
    profiles = both_profiles(folder, "--no-turbo-inlining", ROOT / "tests" / "programs" / "node" / "inline_cache.js")
    for name, profile in zip(("stacktick", "--cpu-prof"), profiles):
        share = samples_under(profile, "lookups") / samples_under(profile, "caller")
        print(f"{name} gives lookups {share:.1%} of its caller's time; nearly all of it is right")


def show_top(title, ours, theirs, counted):
    def tally(stacks):
        counts = Counter()
        for stack, count in stacks.items():
            counts.update(dict.fromkeys(counted(stack), count))
        return counts

    our_counts, their_counts = tally(ours), tally(theirs)
    print(f"\n{title:46} --cpu-prof stacktick  standard errors apart")
    for name, both in (our_counts + their_counts).most_common(20):
        pooled = both / (ours.total() + theirs.total())
        error = math.sqrt(pooled * (1 - pooled) * (1 / ours.total() + 1 / theirs.total()))
        our_share, their_share = our_counts[name] / ours.total(), their_counts[name] / theirs.total()
        print(f"{name:46} {their_share:10.2%} {our_share:9.2%} {(our_share - their_share) / (error or 1):+6.1f}")


def shares(folder, runs):
    ours, theirs = Counter(), Counter()
    for _ in range(runs):
        main_thread, nodes_own = both_profiles(folder, *TSC)
        ours += javascript_stacks(main_thread)
        theirs += javascript_stacks(nodes_own)
    print(f"tsc: {ours.total()} and {theirs.total()} samples")
    show_top("total time", ours, theirs, lambda stack: stack)
    show_top("self time", ours, theirs, lambda stack: stack[:1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        known_answer(scratch)
        shares(scratch, int(sys.argv[1]) if sys.argv[1:] else 7)
