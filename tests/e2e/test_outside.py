"""Commands that no agent can enter are sampled from outside, by perf events or by ptrace."""
import os
import shutil

from harness import PROGRAMS, TOOL
from outside import NOBODY, OutsideCase

FAMILY = "in_parent", "in_child", "after_exec"


class Commands(OutsideCase):
    def test_static_program_has_true_shares(self):
        output = self.record(self.compile("truth/periodic.c", "-static")).stdout
        self.assert_truth(output, self.stacks(), points=5)
        self.assertAlmostEqual(self.info()["cpu_covered"], 1, delta=0.15)

    def test_children_of_a_static_program(self):
        program = self.compile("outside/family.c", "-static")
        for prefix in (), self.without_perf():
            with self.subTest(prefix=prefix):
                self.run_command(*prefix, TOOL, "record", "--", program, self.compile("outside/family.c", output="b"))
                self.assert_work_under(*FAMILY)

    def test_static_program_under_a_shell_is_counted_once(self):
        static = self.compile("outside/family.c", "-static", output="static")
        self.record("sh", "-c", f"{self.compile('outside/family.c')} {static}")
        self.assert_work_under(*FAMILY)
        self.assertLess(self.stacks().seconds("after_exec"), 1.5 * self.stacks().seconds("in_parent"))

    def test_musl(self):
        self.need("musl-gcc")
        self.record(self.compile("outside/family.c", compiler="musl-gcc"))
        for stage in FAMILY:
            self.assertGreater(self.stacks().seconds("main", stage, "marker_work"), 0.05)

    def test_sanitizers(self):
        for sanitizer in "address", "thread":
            with self.subTest(sanitizer):
                program = self.compile("outside/family.c", f"-fsanitize={sanitizer}")
                if self.run_command(program, status=None).returncode:
                    self.skipTest(f"the {sanitizer} sanitizer does not run on this machine")
                self.assertEqual(self.record(program).stderr, "")
                self.assert_work_under(*FAMILY)

    def test_under_gdb(self):
        self.need("gdb")
        done = self.record("gdb", "-nx", "-batch", "-ex", "run", self.compile("outside/family.c"))
        self.assertIn("exited normally", done.stdout)
        self.assertGreater(self.stacks().seconds("main", "in_parent", "marker_work"), 0.05)

    def test_thread_that_libc_does_not_know(self):
        output = self.record(self.compile("outside/foreign_thread.c")).stdout
        self.assert_truth(output, self.stacks(), points=10)

    def test_stripped_go_program(self):
        self.need("go")
        self.run_command("go", "build", "-ldflags=-s -w", "-o", "busy", PROGRAMS / "outside/busy.go")
        for prefix in (), self.without_perf():
            with self.subTest(prefix=prefix):
                self.assertEqual(self.run_command(*prefix, TOOL, "record", "--", "./busy").stdout, "done\n")
                stacks = self.stacks()
                self.assertGreater(stacks.seconds("runtime.goexit", "main.spin"), 0.1)
                self.assertGreater(stacks.seconds("runtime.goexit", "runtime.systemstack"), 0)
                self.assertGreater(self.info()["rooted"], 0.9)

    def test_names_come_from_the_files_of_another_namespace(self):
        self.need("unshare")
        (self.folder / "private").mkdir()
        enter = "unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "sh", "-c"
        mount = "mount -t tmpfs none private"
        if self.run_command(*enter, mount, status=None).returncode:
            self.skipTest("namespaces are refused")
        self.record(*enter, f"{mount} && mv {self.compile('outside/family.c')} private && private/family")
        self.assert_work_under(*FAMILY)

    def test_kernel_frames_top_the_stack(self):
        if os.geteuid() != 0:
            self.skipTest("kernel frames need root")
        for flags in (["-static"], []):
            with self.subTest(flags=flags):
                self.record(self.compile("truth/kernel.c", *flags))
                stacks = self.stacks()
                self.assertGreater(stacks.seconds("main", "in_kernel", ".*sys_mmap.*|vm_mmap_pgoff"),
                                   0.3 * stacks.seconds("in_kernel"))


class Ptrace(OutsideCase):
    def record_by_ptrace(self, *command):
        return self.run_command(*self.without_perf(), TOOL, "record", "-q", "--", *command)

    def test_no_call_is_interrupted(self):
        program = self.compile("awkward/no_eintr.c", "-static")
        self.assertEqual(self.record_by_ptrace(program).stdout, self.run_command(program).stdout)
        self.assertGreater(self.stacks().seconds("thread_main", "marker_work"), 0.03)

    def test_a_debugger_keeps_its_tracee(self):
        self.need("gdb")
        done = self.record_by_ptrace("gdb", "-nx", "-batch", "-ex", "run", self.compile("outside/family.c"))
        self.assertIn("exited normally", done.stdout)
        self.assertTrue(any("already traces it" in str(note) for note in self.info()["notes"]))

    def test_signals_arrive_as_sent(self):
        done = self.record_by_ptrace(self.compile("outside/counted_signals.c"))
        self.assertEqual(done.stdout, "20000 signals, 0 out of order\n")
        self.assertGreater(self.info()["samples"], 10)


class Privileges(OutsideCase):
    def setuid_copy(self, program):
        copy = shutil.copy(program, self.folder / "privileged")
        copy.chmod(0o4755)
        if os.statvfs(copy).f_flag & os.ST_NOSUID:
            self.skipTest("the temporary folder ignores setuid")
        return copy

    def test_setuid_program_keeps_its_privileges(self):
        tool = self.tool_for_nobody()
        program = self.compile("outside/slow_exec.c")
        privileged = self.setuid_copy(program)
        for prefix in (), self.without_perf():
            for _ in range(3):
                done = self.run_command(*prefix, *NOBODY, tool, "record", "--", program, privileged)
                self.assertEqual(done.stdout, "0 29999 KEPT=yes\n")

    def test_summary_says_why_a_setuid_child_was_not_sampled(self):
        tool = self.tool_for_nobody()
        privileged = self.setuid_copy(self.compile("outside/family.c"))
        done = self.run_command(*NOBODY, tool, "record", "--", "sh", "-c", f"{privileged}; true")
        self.assertRegex(done.stderr, r"Cannot sample privileged \(pid \d+\): it gained privileges")
