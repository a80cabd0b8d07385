"""Judges one plan. It runs in a process of its own, which can be ended and which gives its memory back."""

import asyncio
import gc
import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from attrs import asdict, field, frozen

from hostspread.files import parse_json, read_document
from hostspread.findings import Finding, InputError, new_finding
from hostspread.findings.waivers import Waiver, waive
from hostspread.operations.check import check_deployments
from hostspread.operations.guard import guard
from hostspread.placement.inventory.parsing import parse_inventory
from hostspread.terraform.plan import parse_plan

KEY_VARIABLE = "HOSTSPREAD_HMAC_KEY"


@frozen(kw_only=True)
class Judging:
    """`guard`'s arguments, as plain data, and an inventory for `check`."""

    guard: dict[str, Any] = field(factory=dict)
    inventory: str | None = None
    waivers: Sequence[Sequence[str]] = ()
    fail_on: str = "error"

    def fails(self, findings: Sequence[Finding]) -> bool:
        return any(finding.severity in ("error", self.fail_on) for finding in findings)

    async def in_own_process(self, plan: bytes | bytearray) -> list[Finding]:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, json.dumps(asdict(self))),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,  # a trace could show the plan's values
            env={name: value for name, value in os.environ.items() if name != KEY_VARIABLE},
            start_new_session=True,  # a signal to the whole group must let it finish too
        )
        try:
            output, _ = await process.communicate(plan)
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            return [own_fault(f"the process that judges the plan ended with status {process.returncode}")]
        return [Finding(**each | {"details": tuple(each["details"])}) for each in json.loads(output)]

    def findings(self, text: str) -> list[Finding]:
        """Bad input cannot be waived."""
        try:
            if not isinstance(plan := parse_json(text, "the plan"), dict):
                return [own_fault("what was fetched is not a plan")]
            found = list(guard(plan, **self.guard).findings)
            if self.inventory:
                inventory = parse_inventory(read_document(self.inventory))
                found += check_deployments([parse_plan(plan, "the plan")], inventory).findings
        except InputError as error:
            return list(error.findings)
        return waive(found, [Waiver(*words) for words in self.waivers])


def own_fault(reason: str) -> Finding:
    fix = "run the plan again; if this stays, run `hostspread guard` on it yourself"
    return new_finding("task-failed", f"the plan was not judged, because {reason}", fix)


if __name__ == "__main__":
    gc.disable()  # a plan is many objects and no garbage
    found = Judging(**json.loads(sys.argv[1])).findings(sys.stdin.buffer.read().decode(errors="replace"))
    print(json.dumps([asdict(each) for each in found]))
