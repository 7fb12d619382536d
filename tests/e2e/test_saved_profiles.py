"""A profile of each format version, as the tool wrote it, opens whole. Never write these again."""
from harness import ROOT, Case

SAVED = ROOT / "tests" / "profiles"


class SavedProfiles(Case):
    def test_version_1(self):
        profile = SAVED / "version1.profile"
        info = self.info(profile)
        self.assertEqual((info["samples"], info["functions"], info["cut_off"]), (456, 93, False))
        self.assertEqual((info["total"], info["cpu_seconds"], info["system_seconds"]), (4.641668691, 4.684701, 0.18))
        self.assertEqual([process["name"] for process in info["processes"]], ["inlined", "threads", "python3.11"])
        self.assertEqual([thread["id"] for thread in info["threads"]], [7763, 8117, 8119, 8118, 8120, 8813])
        self.assertEqual(len(info["notes"]), 2)
        folded = self.tool("export", profile, "--format", "folded", "-o", "-").stdout
        self.assertCountEqual(folded.splitlines(), (SAVED / "version1.folded").read_text().splitlines())
        self.assertRegex(self.tool("source", profile, "host").stdout, r"\b16\b.*inline_first")
