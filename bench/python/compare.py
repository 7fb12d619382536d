#!/usr/bin/env python3
"""Runs Python jobs bare, under stacktick and under `py-spy record --native` at the same rate.

Prints the time that each profiler adds until its output is written, and each one's shares of the
hottest Python functions. The Python needs NumPy; scripts/install-runtimes py313 gives all of it.
"""
import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"


def seconds(commands):
    start = time.monotonic()
    for command in commands:
        # py-spy can fail to reap a child that it has profiled to the end.
        subprocess.run(command, capture_output=True, check="py-spy" not in str(command[0]))
    return time.monotonic() - start


def shares(folded, name_of):
    """Each function's part of the time under `<module>`, callees included."""
    weights = Counter()
    for line in folded.read_text().splitlines():
        frames, _, weight = line.rpartition(" ")
        for name in set(map(name_of, frames.split(";"))):
            weights[name] += int(weight)
    return {name: weight / weights["<module>"] for name, weight in weights.items()}


def compare_shares(ours, theirs):
    # py-spy gives plain names, with a file and a line.
    ours = shares(ours, lambda frame: frame.rpartition(".")[2])
    theirs = shares(theirs, lambda frame: frame.partition(" ")[0] if re.search(r"\.py:\d+\)$", frame) else None)
    theirs.pop(None, None)
    print(f"  {'function':24} stacktick  py-spy")
    for name in sorted(theirs, key=theirs.get, reverse=True)[1:9]:
        print(f"  {name:24} {ours.get(name, 0):9.1%} {theirs[name]:7.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default=BUILD / "bin/stacktick")
    parser.add_argument("--python", default=BUILD / "runtimes/py313/bin/python3")
    parser.add_argument("--py-spy", default=BUILD / "runtimes/py313/bin/py-spy")
    parser.add_argument("--rate", default="1000")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # py-spy sees Python's threads only
    with tempfile.TemporaryDirectory() as folder:
        profile, ours, theirs = (Path(folder, name) for name in ("profile", "ours", "theirs"))
        for job in "parse.py", "arrays.py":
            command = [options.python, HERE / job]
            ways = {"bare": [command],
                    "stacktick": [[options.tool, "record", "-q", "-F", options.rate, "-o", profile, "--", *command],
                                  [options.tool, "export", profile, "--format", "folded", "-o", ours]],
                    "py-spy": [[options.py_spy, "record", "--native", "-r", options.rate, "-f", "raw", "-o", theirs,
                                "--", *command]]}
            rounds = [{way: seconds(commands) for way, commands in ways.items()} for _ in range(options.runs)]
            medians = {way: statistics.median(times[way] for times in rounds) for way in ways}
            print(f"{job}: bare {medians['bare']:.2f} s, " +
                  ", ".join(f"{way} {medians[way] - medians['bare']:+.2f} s" for way in ("stacktick", "py-spy")))
            compare_shares(ours, theirs)


if __name__ == "__main__":
    main()
