"""Finds the installed versions of a runtime, and reads time by source line."""
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness import BUILD

FOLDER = Path(os.environ.get("STACKTICK_RUNTIMES", BUILD / "runtimes"))


def installed(program, prefix):
    """The program on PATH and in /usr/bin, then in each of scripts/install-runtimes' folders with this prefix."""
    found = [shutil.which(program), shutil.which(program, path="/usr/bin"),
             *sorted(FOLDER.glob(f"{prefix}*/bin/{program}"))]
    return list({Path(path).resolve(): Path(path) for path in found if path}.values())


def started(case, *command):
    """The id of a program that has printed `ready`, and that ends with the test."""
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() and scope.exists() and int(scope.read_text()):
        case.skipTest("kernel.yama.ptrace_scope forbids attaching")
    program = case.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    case.addCleanup(program.kill)
    case.assertEqual(program.stdout.readline(), "ready\n")
    return program.pid


def line_of(source, text):
    """The number of the one line that holds `text`."""
    [number] = (number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line)
    return number


def ticks_by_line(report, source, kind="exclusiveTicks"):
    """From a source report, in JSON or parsed. Ticks with no position are on line 0. `source` is ASCII."""
    report = json.loads(report) if isinstance(report, str) else report
    text, ticks = source.read_text(), Counter()
    for part in report["ranges"]:
        if "profile" in part and report["scripts"][part["scriptIndex"]]["uri"].endswith("/" + source.name):
            for position, count in zip(part["profile"]["positions"], part["profile"][kind]):
                ticks[0 if isinstance(position, str) else text.count("\n", 0, position) + 1] += count
    return ticks
