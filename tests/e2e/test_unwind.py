"""The unwinder in programs that are built in other ways than the unit tests are."""
import platform
import unittest

from harness import BUILD, ROOT, Case

UNWINDER = (f"-I{ROOT}/include", f"-I{ROOT}/src", f"-DST_ARCHITECTURE={platform.machine()}",
            BUILD / "lib" / "libst_internal.a", "-lm")
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-g0", "-Wl,-z,now")


class Reloading(Case):
    def reload(self, *flags):
        builds = [self.compile("unwind_plugin.c", f"-DFRAME_SIZE={size}", *flags, output=f"{size}.so")
                  for size in (200, 600)]
        output = self.run_command(self.compile("unwind_reload.c", *UNWINDER), *builds).stdout
        reused, new_ids = map(int, output.split())
        self.assertGreater(reused, 4000)
        return new_ids

    def test_a_rebuilt_library_at_the_same_address_has_its_own_rules_and_record(self):
        self.assertEqual(self.reload("-Wl,--build-id"), 5000)

    def test_without_build_ids(self):
        self.reload("-Wl,--build-id=none")


@unittest.skipUnless(platform.machine() == "x86_64", "needs a trap flag that a program can set")
class EveryInstruction(Case):
    def check(self, program, *scenario, may_cut=0):
        done = self.run_command(program, *scenario)
        steps, cut, wrong = map(int, done.stdout.split())
        self.assertGreater(steps, 20)
        self.assertEqual(wrong, 0, done.stderr[:2000])
        self.assertLessEqual(cut, may_cut, done.stderr[:2000])

    def stepper(self, *flags):
        return self.compile("x86_64/single_step.c", *UNWINDER, *flags)

    def test_libc(self):
        for linking in ("-Wl,-z,lazy", "-static", "-static-pie"):
            program = self.stepper(linking)
            for scenario in ("libc", "longjmp", "vfork", "clone"):
                with self.subTest(linking=linking, scenario=scenario):
                    self.check(program, scenario)

    def test_libraries_with_and_without_tables(self):
        program = self.stepper()
        for compiler in ("gcc", "clang"):
            for flags, may_cut in (((), 0), (("-O0", *NO_TABLES), 20), (("-fno-omit-frame-pointer", *NO_TABLES), 20),
                                   (NO_TABLES, 400)):
                with self.subTest(compiler=compiler, flags=flags):
                    library = self.compile("unwind_shapes.c", *flags, compiler=compiler)
                    self.check(program, "library", library, may_cut=may_cut)
