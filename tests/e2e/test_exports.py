"""Opens each export in the tool that people open it with, and compares shares with those of `report`."""
import html
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from node_tools import MODULES, NodeCase
from runtimes import installed

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
FIREFOX_READER = MODULES / "@firefox-devtools" / "profiler-cli" / "dist" / "profiler-cli.js"


class Readers(NodeCase):
    def export(self, name, *filters):
        self.tool("export", "-o", name, *filters)
        return self.folder / name

    def reported(self, *filters):
        """The self and total shares that `report` gives, by name."""
        own, total = Counter(), {}
        table = self.tool("report", "--flat", "--all", *filters).stdout
        amount = r"[<>]?([\d.]+)% +(?:[\d.]+ [^\s%]+)?"
        for own_text, total_text, name in re.findall(rf"^ *{amount} +{amount}  (.*?)(?:  .*)?$", table, re.M):
            own[name] += float(own_text) / 100
            total[name] = None if name in total else float(total_text) / 100  # namesakes may overlap
        return own, total

    def assert_shares(self, own, total=None, filters=()):
        whole = sum(own.values())
        for kind, seen, wanted in zip(("self", "total"), (own, total), self.reported(*filters)):
            for name in {*seen, *wanted} if seen is not None else ():
                if wanted.get(name, 0) is not None:
                    self.assertAlmostEqual(seen.get(name, 0) / whole, wanted.get(name, 0), delta=0.01,
                                           msg=f"{kind} share of {name}")

    def ask_firefox(self, path):
        """Loads a file, and returns a function that puts a question about it."""
        self.need_node_tools()
        nodes = [node for node in installed("node", "node")
                 if int(self.run_command(node, "-p", "parseInt(process.versions.node)").stdout) >= 24]
        if not nodes:
            self.skipTest("the Firefox Profiler's reader needs Node 24; see scripts/install-runtimes")
        environment = {**os.environ, "PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": self.folder / "s"}
        # Its `load` command waits only half a second for the daemon, which a busy machine misses.
        reader, session = (nodes[0], FIREFOX_READER), ("--session", path.suffix[1:])
        daemon = subprocess.Popen([*reader, "--daemon", path, *session], env=environment,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.kill)
        # A question that comes before the session's file clears the session away as stale.
        described = self.folder / "s" / f"{session[1]}.json"
        while daemon.poll() is None and not (described.exists() and described.stat().st_size):
            time.sleep(0.05)

        def ask(*words):
            deadline = time.monotonic() + 120
            while True:
                done = self.run_command(*reader, *words, *session, "--json", env=environment, status=None)
                if done.returncode == 0:
                    return json.loads(done.stdout)
                self.assertTrue(daemon.poll() is None and time.monotonic() < deadline, done.stdout + done.stderr)

        return ask

    def assert_firefox_shares(self, ask, threads, filters=()):
        rows = ask("thread", "functions", "--thread", ",".join(f"t-{i}" for i in threads))["functions"]
        rows = [row for row in rows if row["name"] not in ("(root)", "(idle)")]
        own, total = Counter(), Counter()
        for row in rows:
            name = re.sub(r"^[^<!]+!", "", row["nameWithLibrary"])
            own[name] += row["selfSamples"]
            total[name] += row["totalSamples"]
        self.assert_shares(own, total, filters=filters)
        return own

    def assert_devtools_shares(self, path, filters=()):
        seen = self.read_with("devtools.mjs", path)
        self.assert_shares(seen["self"], seen["total"], filters=filters)
        seconds = self.stacks(*filters).seconds()
        self.assertAlmostEqual(sum(seen["self"].values()) / 1e6, seconds, delta=0.01 * seconds)
        return seen

    def pprof(self, path, *options):
        self.need("go")
        environment = {**os.environ, "CGO_ENABLED": "0", "PPROF_TMPDIR": self.folder}
        return self.run_command("go", "tool", "pprof", *options, path, env=environment).stdout

    def assert_pprof_shares(self, path, *options, filters=()):
        top = self.pprof(path, "-top", "-unit=ns", "-nodefraction=0", *options)
        rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", top,
                          re.MULTILINE)
        self.assert_shares({name: int(own) for own, _, name in rows}, {name: int(total) for _, total, name in rows},
                           filters=filters)
        return top

    def assert_prof_process_shares(self, path):
        self.need("node")
        report = self.run_command("node", "--prof-process", path).stdout
        self.assertIn(" 0 unaccounted", report)
        own = Counter()
        flat = report.partition("[Summary]")[0]
        for ticks, name in re.findall(r"^ +(\d+) +\S+% +\S+% +\w+: [~^*]?(.*?)(?: \S+)?$", flat, re.MULTILINE):
            own[name] += int(ticks)
        self.assert_shares(own)
        return report

    def assert_speedscope_shares(self, path):
        self.need("chromium")
        tables = self.read_with("speedscope.mjs", path)
        own, total = Counter(), Counter()
        for total_text, own_text, name in (row for rows in tables.values() for row in rows):
            for sums, text in ((own, own_text), (total, total_text)):
                number, unit = re.match(r"([\d.]+)(\S+)", text).groups()
                sums[name] += float(number) * {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}[unit]
        self.assert_shares(own, total)
        return tables


class MadeUp(Readers):
    """A profile with three threads, unequal weights, idle gaps and awkward names."""

    def setUp(self):
        super().setUp()
        self.make_profile(samples=3000, stacks=60, depth=8, threads=3)

    def test_firefox(self):
        ask = self.ask_firefox(self.export("out.firefox.json"))
        self.assert_firefox_shares(ask, range(3))
        milliseconds = self.assert_firefox_shares(ask, [1], filters=("--thread", "worker 1")).total()
        self.assertAlmostEqual(milliseconds / 1000, self.stacks("--thread", "worker 1").seconds(), delta=0.02)
        samples = json.dumps(ask("thread", "samples", "--thread", "t-0"))
        for word in ("worker 0", "JavaScript", "interpreted", "native", "kernel", "collecting garbage"):
            self.assertIn(word, samples)

    def test_firefox_reads_the_formats_of_devtools(self):
        self.assert_firefox_shares(self.ask_firefox(self.export("out.cpuprofile")), [0])
        self.assert_firefox_shares(self.ask_firefox(self.export("out.trace.json")), range(3))

    def test_cpuprofile(self):
        seen = self.assert_devtools_shares(self.export("out.cpuprofile"))
        self.assert_shares(seen["hits"])
        self.assertIn("work_8:82", seen["lines"])

    def test_cpuprofile_of_one_thread_keeps_its_times(self):
        path = self.export("out.cpuprofile", "--thread", "worker 2")
        seen = self.assert_devtools_shares(path, filters=("--thread", "worker 2"))
        self.assertAlmostEqual(sum(seen["hits"].values()) * 1000 / sum(seen["self"].values()), 1, delta=0.01)
        file = json.loads(path.read_text())
        self.assertAlmostEqual((file["endTime"] - file["startTime"]) / 1e6, self.info()["seconds"], delta=0.2)

    def test_cpuprofile_of_a_very_short_run(self):
        self.make_profile(samples=25, stacks=10, depth=3, threads=1)
        self.assert_devtools_shares(self.export("out.cpuprofile"))

    def test_trace(self):
        seen = self.assert_devtools_shares(self.export("out.trace.json"))
        self.assertLessEqual({"worker 0", "worker 1", "worker 2"}, set(seen["threads"]))
        self.assertIn("work_8:82", seen["lines"])

    def test_pprof(self):
        path = self.export("out.pb.gz")
        self.assertIn("work_9 (inline)", self.assert_pprof_shares(path))
        self.assert_pprof_shares(path, "-tagfocus=thread=worker 1", filters=("--thread", "worker 1"))
        self.assertIn("work_8 /made/up/part0.c:82", self.pprof(path, "-top", "-lines"))
        self.assertIn("Total samples = 3000", self.pprof(path, "-top", "-sample_index=samples"))

    def test_v8log(self):
        report = self.assert_prof_process_shares(self.export("out.v8log"))
        self.assertRegex(report, r"[1-9]\d* +\S+% +\S+% +GC")
        self.assertIn("JS: *<!--<script> /made/up/part0.js:51:1", report)

    def test_speedscope(self):
        self.assertEqual(len(self.assert_speedscope_shares(self.export("out.speedscope.json"))), 3)

    def test_speedscope_of_deep_stacks(self):
        self.make_profile(samples=500, stacks=30, depth=1000, threads=1)
        path = self.export("out.speedscope.json")
        self.assertEqual(json.loads(path.read_text())["profiles"][0]["type"], "evented")
        self.assert_speedscope_shares(path)

    def test_folded(self):
        script = shutil.which("flamegraph.pl") or FLAMEGRAPH
        if not Path(script).exists():
            self.skipTest("flamegraph.pl is not installed")
        image = self.run_command("perl", script, "--minwidth=0", self.export("out.folded")).stdout
        boxes = {(html.unescape(name), float(share))
                 for name, share in re.findall(r"<title>(.*?) \([\d,]+ samples, ([\d.]+)%\)</title>", image)}
        stacks = self.stacks()
        for name in {frames[0] for frames, _ in stacks}:
            share = 100 * sum(seconds for frames, seconds in stacks if frames[0] == name) / stacks.seconds()
            shown = name.replace("<", "(").replace(">", ")")
            self.assertTrue(any(shown == other and abs(share - seen) < 1 for other, seen in boxes), name)


class Recorded(Readers):
    def test_every_reader(self):
        self.record(self.compile("viewed.c"))
        for name, check in {"out.firefox.json": lambda path: self.assert_firefox_shares(self.ask_firefox(path), [0, 1]),
                            "out.cpuprofile": self.assert_devtools_shares,
                            "out.trace.json": self.assert_devtools_shares,
                            "out.pb.gz": self.assert_pprof_shares,
                            "out.v8log": self.assert_prof_process_shares,
                            "out.speedscope.json": self.assert_speedscope_shares}.items():
            with self.subTest(name):
                check(self.export(name))

    def test_an_interpreter_is_shown_as_in_report(self):
        self.record(sys.executable, "-c", "def work():\n  for i in range(4000000): i * i\nwork()")
        self.assert_pprof_shares(self.export("out.pb.gz"))
