"""Each program in tests/programs/awkward behaves the same under `record`, and is profiled whole."""
from harness import PROGRAMS, Case


class Awkward(Case):
    def check(self, source):
        program = self.compile(source)
        bare = self.run_command(program, status=None)
        recorded = self.record(program, status=bare.returncode)
        self.assertEqual((recorded.stdout, recorded.stderr), (bare.stdout, bare.stderr))
        stacks = self.stacks()
        marked = stacks.seconds("marker_work")
        self.assertGreater(marked, 0.03)
        self.assertGreater(stacks.seconds("main|thread_main|fiber_main|show", "marker_work"), 0.97 * marked)
        self.assertEqual(self.info()["lost"], 0)


for path in sorted((PROGRAMS / "awkward").iterdir()):
    setattr(Awkward, f"test_{path.stem}", lambda self, source=path: self.check(source))
