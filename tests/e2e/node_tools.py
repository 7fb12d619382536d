"""Runs the scripts in tests/readers, with what scripts/install-node-tools installs."""
import json

from harness import BUILD, ROOT, Case

MODULES = ROOT / "node_modules"


class NodeCase(Case):
    def need_node_tools(self):
        self.need("node")
        if not (MODULES / ".installed").exists():
            self.skipTest("scripts/install-node-tools has not been run")

    def read_with(self, script, *arguments):
        """Returns the JSON that the script prints."""
        self.need_node_tools()
        return json.loads(self.run_command("node", ROOT / "tests" / "readers" / script, *arguments).stdout)

    def make_profile(self, samples, stacks, depth, threads):
        self.run_command(BUILD / "bench" / "make_profile", "stacktick.profile", samples, stacks, depth, threads)
