#!/usr/bin/env python3
"""Records a Node server in intervals while it generates code. Shows whether memory stays flat, and
whether the intervals add up to the CPU time that the kernel charged."""
import argparse
import http.client
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOOKS = 30


def cpu_seconds(pid, with_children=False):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15 if with_children else 13])) / os.sysconf("SC_CLK_TCK")


def resident_mb(pid, counts=lambda mapping: True):
    mappings = re.split(r"\n(?=[0-9a-f]+-)", Path(f"/proc/{pid}/smaps").read_text())
    return sum(int(re.search(r"^Rss: +(\d+)", each, re.MULTILINE)[1]) for each in mappings if counts(each)) / 1000


def is_agents(mapping):
    """Its library, its ring, and its own pages, which alone are neither reserved nor huge."""
    first, flags = mapping.partition("\n")[0], mapping.rpartition("VmFlags:")[2].split()
    return "stacktick-agent" in first or "SYSV" in first or {"nr", "nh"} <= set(flags)


def load(port, server, recorder, options):
    """Keeps the server at its share of a core. Returns the rows that it printed."""
    connections = [http.client.HTTPConnection("127.0.0.1", port) for _ in range(options.clients)]
    start, rows = time.monotonic(), []
    print("seconds  agent MB  recorder MB  recorder's files  whole server MB", flush=True)
    while len(rows) < LOOKS:
        for connection in connections:
            connection.request("GET", "/")
        for connection in connections:
            connection.getresponse().read()
        elapsed = time.monotonic() - start
        time.sleep(min(max(cpu_seconds(server) / options.share - elapsed, 0), 1))
        if elapsed >= (len(rows) + 1) * options.minutes * 60 / LOOKS:
            rows.append((elapsed, resident_mb(server, is_agents), resident_mb(recorder),
                         len(os.listdir(f"/proc/{recorder}/fd")), resident_mb(server)))
            print("{:7.0f} {:9.1f} {:12.1f} {:17} {:16.1f}".format(*rows[-1]), flush=True)
    return rows


def report(tool, files, rows, server, charged, with_children, recorder_cpu):
    for name, column in (("agent", 1), ("recorder", 2)):
        middle, last = (statistics.median(row[column] for row in rows[at:at + LOOKS // 3])
                        for at in (LOOKS // 3, 2 * LOOKS // 3))
        print(f"{name}: {middle:.1f} MB in the middle third, {last:.1f} MB in the last")
    infos = [json.loads(subprocess.check_output([tool, "info", "--json", file])) for file in files]
    print(f"{len(files)} intervals, {sum(info['lost'] for info in infos)} samples lost, "
          f"at least {min(info['named'] for info in infos):.1%} of frames named in each")
    folded = subprocess.check_output([tool, "export", *files, f"--process={server}", "--format=folded", "-o", "-"])
    own = sum(int(line.rpartition(b" ")[2]) for line in folded.splitlines()) / 1e6
    for label, total, truth in (
            ("samples of the server", own, charged),
            ("samples, with children", sum(info["total"] for info in infos), with_children),
            ("CPU totals, with children", sum(info["cpu_seconds"] for info in infos), with_children)):
        print(f"{label}: {total:.2f} s, {total / truth - 1:+.2%} from the kernel's {truth:.2f} s (goal: 2%)")
    print(f"the recorder's own CPU time: {recorder_cpu:.2f} s")
    middle = files[len(files) // 2]
    pprof = subprocess.check_output([tool, "export", middle, "--format", "pprof", "-o", "-"])
    print(f"an interval: {statistics.median(file.stat().st_size for file in files):.0f} bytes, {len(pprof)} as pprof")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--node", default="node")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--every", default="10")
    parser.add_argument("--rate", default="1000")
    parser.add_argument("--share", type=float, default=1 / 3, help="of a core, for the server")
    parser.add_argument("--clients", type=int, default=32, help="with one, the server sleeps after each request")
    options = parser.parse_args()
    tool = options.build.resolve() / "bin" / "stacktick"
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [tool, "record", "-q", "-F", options.rate, "--every", options.every, "--keep", "1000000", "-o", folder,
             "--", options.node, HERE / "soak_server.js"], stdout=subprocess.PIPE) as recorder:
        port, server = map(int, recorder.stdout.readline().split())
        try:
            rows = load(port, server, recorder.pid, options)
            times = cpu_seconds(server), cpu_seconds(server, with_children=True), cpu_seconds(recorder.pid)
        finally:
            recorder.terminate()
            recorder.wait()
        report(tool, sorted(Path(folder).glob("*.profile")), rows, server, *times)


if __name__ == "__main__":
    main()
