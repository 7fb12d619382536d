#!/usr/bin/env python3
"""Times each export, each import and the page of `view` on a made-up profile."""
import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FORMATS = ("folded", "firefox", "cpuprofile", "trace", "pprof", "speedscope", "v8log")
IMPORTS = ("folded", "cpuprofile", "pprof")


def measure(label, file, *command):
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{label} failed")
    print(f"{label:18} {time.monotonic() - start:8.2f} {usage.ru_utime + usage.ru_stime:8.2f} "
          f"{usage.ru_maxrss / 1000:10.0f} {file.stat().st_size / 1e6:8.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--samples", default="1000000")
    parser.add_argument("--stacks", default="100000")
    parser.add_argument("--depth", default="20")
    parser.add_argument("--threads", default="8")
    parser.add_argument("--formats", nargs="*", default=FORMATS)
    parser.add_argument("--browser", action="store_true", help="also time the page in Chromium")
    options = parser.parse_args()
    tool = options.build / "bin" / "stacktick"
    with tempfile.TemporaryDirectory() as folder:
        profile, out = Path(folder, "made-up.profile"), Path(folder, "out")
        subprocess.run([options.build / "bench" / "make_profile", profile, options.samples, options.stacks,
                        options.depth, options.threads], check=True)
        print(f"{'':18} {'wall s':>8} {'CPU s':>8} {'memory MB':>10} {'file MB':>8}")
        measure("open", profile, tool, "info", profile)
        for name in options.formats:
            measure(f"export {name}", out, tool, "export", profile, "--format", name, "-o", out)
            if name in IMPORTS:
                measure(f"import {name}", out, tool, "info", out)
            out.unlink()
        page = out.with_suffix(".html")
        measure("view", page, tool, "view", profile, "--no-open", "-o", page)
        if options.browser:
            subprocess.run(["node", ROOT / "bench" / "page.mjs", page], check=True)


if __name__ == "__main__":
    main()
