"""The commands that findings tell the user to run."""

import shlex

from attrs import frozen


@frozen(kw_only=True)
class Commands:
    """Each looks at the same cloud and servers as the audit did."""

    cloud: str | None = None
    stack: str | None = None
    all_projects: bool = False

    def repair(self, *words: str, folder: bool = False) -> str:
        if folder:
            return self._command("repair", "STACK_FOLDER", *words)
        scope = ["--stack", self.stack] if self.stack else []
        if self.all_projects:
            scope.append("--all-projects")
        return self._command("repair", *words, *scope)

    def roll(self, *words: str) -> str:
        return self._command("roll", "STACK_FOLDER", *words)

    def regroup(self) -> str:
        return f"give them an anti-affinity server group, and run {self.roll()}"

    def _command(self, *words: str) -> str:
        cloud = ("--os-cloud", self.cloud) if self.cloud else ()
        return f"`{shlex.join(['hostspread', *words, *cloud])}`"
