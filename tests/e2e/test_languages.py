"""One recording of a shell script that runs programs in four languages."""
import shlex
import sys

from harness import PROGRAMS
from jdks import JavaCase


class Languages(JavaCase):
    def test_a_script_that_runs_c_python_node_and_java(self):
        self.need("node")
        if sys.version_info < (3, 11):
            self.skipTest("it needs CPython 3.11 or later")
        commands = ([self.compile("truth/split.c")],
                    [sys.executable, PROGRAMS / "python/mixed.py"],
                    ["node", PROGRAMS / "node/split.js"],
                    self.java(self.newest_jdk(), "Split"))
        c, python, node, java = (shlex.join(map(str, command)) for command in commands)
        (self.folder / "job.sh").write_text(f"set -e\n{c}\n{node} &\n{python} | cat\nwait $!\n{java}\n")
        self.record("sh", "job.sh")

        stacks = self.stacks()
        for chain in (["main", "split_large"], ["Py_RunMain", "zip_phase", "deflate"],
                      ["node::Start", "splitLarge"], ["Split.main", "Split.splitLarge"]):
            self.assertGreater(stacks.seconds(*chain), 0.5, chain)
        report = self.tool("report").stdout
        for language in "native", "Python", "JavaScript", "Java":
            self.assertRegex(report, rf"(?m)^Language .*% {language}\b")
