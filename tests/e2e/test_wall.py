"""`record --wall` gives each thread its elapsed time, and never wakes one."""
import sys

from harness import TOOL
from outside import OutsideCase

WALL = ["--wall"]


class Wall(OutsideCase):
    def check_shares(self, *flags, prefix=()):
        program = self.compile("outside/waiting.c", *flags)
        output = self.run_command(*prefix, TOOL, "record", *WALL, "--", program).stdout
        stacks = self.stacks()
        self.assert_truth(output, stacks, points=8)
        self.assertGreater(stacks.seconds("main", "sleeping"), 0.95 * stacks.seconds("sleeping"))

    def test_shares_and_the_holder_of_a_lock(self):
        self.check_shares()
        report = self.tool("report").stdout
        self.assertRegex(report, r"clock_nanosleep +sleeping")
        self.assertRegex(report, r"(?s)futex +locked_out.*holding")

    def test_frames_that_need_a_frame_pointer(self):
        self.check_shares("-O0")

    def test_static_program_without_perf(self):
        self.check_shares("-static", prefix=self.without_perf())

    def test_time_spent_ready_to_run_counts(self):
        seconds = float(self.record(self.compile("outside/crowded.c"), flags=WALL).stdout)
        self.assertAlmostEqual(self.stacks().seconds("competing") / seconds, 1, delta=0.2)

    def test_many_idle_threads(self):
        process = self.start_until_ready(self.compile("outside/idle_threads.c"), 1000)
        self.tool("record", *WALL, "-d", 1, "-p", process.pid)
        stacks = self.stacks()
        self.assertAlmostEqual(stacks.seconds("idling") / stacks.seconds("main"), 1000, delta=50)
        self.assertEqual(self.info()["lost"], 0)

    def test_managed_frames_above_a_wait(self):
        script = "import time\ndef napping(): time.sleep(0.5)\nnapping()"
        self.record(sys.executable, "-c", script, flags=WALL)
        self.assertGreater(self.stacks().seconds("napping"), 0.3)

    def test_running_process(self):
        worker = self.start_until_ready(self.compile("outside/worker.c"))
        self.tool("record", *WALL, "-d", 1, "-p", worker.pid)
        stacks = self.stacks()
        self.assertGreater(stacks.seconds("main", ".*read"), 0.7)
        self.assertAlmostEqual(stacks.seconds("thread_main") / stacks.seconds("main"), 1, delta=0.25)
