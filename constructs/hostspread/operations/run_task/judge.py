"""Judges one plan. It runs in a process of its own, which can be ended and which gives its memory back."""

import asyncio
import gc
import json
import os
import shlex
import sys
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import IO

from attrs import asdict, evolve, field, frozen

from hostspread.files import parse_json, read_document
from hostspread.findings import Finding, FindingsError, new_finding
from hostspread.findings.waivers import Waiver, mark_waived, waive
from hostspread.impact import task_consent
from hostspread.impact.consent import with_consent
from hostspread.impact.options import GuardOptions
from hostspread.model import consent
from hostspread.model.intent import Quorum
from hostspread.model.quorums import Pattern
from hostspread.operations.check import check_deployments
from hostspread.operations.guard import guard_plan
from hostspread.placement.inventory.parsing import parse_inventory
from hostspread.terraform.plan import parse_plan

KEY_VARIABLE = "HOSTSPREAD_HMAC_KEY"


@frozen
class Verdict:
    findings: Sequence[Finding]
    notes: Sequence[str] = ()
    """Sentences for the result's message: where the cloud was asked, and how to allow what failed."""


@frozen(kw_only=True)
class Judging:
    """The operator's flags, as plain data."""

    quorum: Mapping[str, Quorum] = field(factory=dict)
    allow_destroy: Sequence[str] = ()
    cloud: str | None = None
    workspace_clouds: Sequence[Sequence[str]] = ()
    """Each is a workspace's name or pattern, and an entry of clouds.yaml."""
    offline: bool = False
    inventory: str | None = None
    waivers: Sequence[Sequence[str]] = ()
    fail_on: str = "error"
    accept_consent: bool = False
    before_apply: bool = False
    """Whether the run is past its plan and its approval."""

    def for_run(self, organization: str, workspace: str, stage: str) -> "Judging":
        names = workspace, f"{organization}/{workspace}"
        clouds = (cloud for pattern, cloud in self.workspace_clouds if Pattern(pattern).names(names))
        return evolve(self, cloud=next(clouds, self.cloud), before_apply=stage != "post_plan")

    def failing(self, findings: Sequence[Finding]) -> list[Finding]:
        return [finding for finding in findings if finding.severity in ("error", self.fail_on)]

    async def in_own_process(self, plan: IO[bytes]) -> Verdict:
        plan.seek(0)
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, json.dumps(asdict(self))),
            stdin=plan,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,  # a trace could show the plan's values
            env={name: value for name, value in os.environ.items() if name != KEY_VARIABLE},
            start_new_session=True,  # a signal to the whole group must let it finish too
        )
        try:
            output, _ = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            return unjudged(f"the process that judges the plan ended with status {process.returncode}")
        sent = json.loads(output)
        findings = [Finding(**each | {"details": tuple(each["details"])}) for each in sent["findings"]]
        return Verdict(findings, sent["notes"])

    def verdict(self, text: str, now: datetime) -> Verdict:
        """Bad input cannot be waived."""
        try:
            if not isinstance(document := parse_json(text, "the plan"), dict):
                return unjudged("what was fetched is not a plan")
            plan, options = parse_plan(document, "the plan"), GuardOptions.of(self.quorum, self.allow_destroy)
            items, allowed = frozenset[str](), GuardOptions()
            if self.accept_consent:
                items = consent.allowed_harms(plan.gate.consent, now)
                allowed = with_consent(task_consent.carried_options(items), plan, now)
            report = guard_plan(plan, options, allowed, cloud=self.cloud, offline=self.offline)
            found = list(report.findings)
            if self.inventory:  # guard has matched the names; a pool that is being removed matches none here
                inventory = parse_inventory(read_document(self.inventory))
                found += check_deployments([plan], inventory, options.quorums, must_match=False).findings
        except FindingsError as error:
            return Verdict(error.findings)
        found = mark_waived(found, task_consent.carried_waivers(items, before_apply=self.before_apply))
        found = waive(found, [Waiver(*words) for words in self.waivers])
        notes = [self._how_to_allow(failing, items, now)] if (failing := self.failing(found)) else []
        if report.project:
            notes.append(f"Statuses are from project {report.project}, region {', '.join(report.regions)}.")
        return Verdict(found, notes)

    def _how_to_allow(self, failing: Sequence[Finding], given: Collection[str], now: datetime) -> str:
        if not self.accept_consent:
            return "Only the task's operator can pass flags, such as the --accept-consent that `roll` needs."
        value = task_consent.consent_for(failing, given, now)
        return (
            f"A run takes no flags. To allow this, run again with "
            f"{consent.ENVIRONMENT_VARIABLE}={shlex.quote(value)} "
            f"or with that value in the workspace's variable {consent.VARIABLE}."
        )


def unjudged(reason: str) -> Verdict:
    fix = "run the plan again; if this stays, run `hostspread guard` on it yourself"
    return Verdict([new_finding("task-failed", f"the plan was not judged, because {reason}", fix)])


if __name__ == "__main__":
    gc.disable()  # a plan is many objects and no garbage
    judging, text = Judging(**json.loads(sys.argv[1])), sys.stdin.buffer.read().decode(errors="replace")
    print(json.dumps(asdict(judging.verdict(text, datetime.now(UTC)))))
