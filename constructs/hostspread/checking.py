"""`check` and `inventory` as functions, for users' own tests and for the command line."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from hostspread.cloud.inventory.parsing import parse_inventory
from hostspread.files import Node, read_document
from hostspread.findings import Finding, input_error
from hostspread.placement.assessment import Assessment, Verdict, assess, worst
from hostspread.placement.inventory import Inventory
from hostspread.placement.waivers import Waiver, waive
from hostspread.terraform.configuration import limited
from hostspread.terraform.discovery import read_target
from hostspread.terraform.workload import read_workload

FilePath = str | os.PathLike[str]

_NO_INVENTORY = Finding(
    rule="no-inventory",
    severity="info",
    summary="whether the servers fit is unknown, because no inventory was given",
    fix="write one with `hostspread inventory -o cloud.yaml`, and pass it with --inventory",
)


@frozen(kw_only=True)
class CheckReport:
    verdict: Verdict
    """The worst of the stacks' verdicts. A waiver does not change it."""
    findings: tuple[Finding, ...]
    stacks: tuple[Assessment, ...]
    """For each: `name`, `verdict`, `servers`, `hosts_needed`, `quotas`, and what its `pools` survive."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.findings), f"verdict: {self.verdict}"])


def check(
    target: FilePath,
    inventory: FilePath | Mapping[str, Any] | None = None,
    *,
    parallelism: int = 10,
    time_limit: float | None = None,
    waivers: Mapping[str, str] | None = None,
) -> CheckReport:
    """Say whether a topology will schedule, and what it survives. Bad input raises `InputError`.

    `target` is `cdktf.out`, a folder of `*.tf.json`, one such file, or a plan from `terraform show -json`.
    `inventory` is a file, or the same as plain data; without one the verdict is `unknown` at best.
    `parallelism` is Terraform's. `time_limit` bounds the search for each stack, in seconds: without it,
    10, or 2 for more than 100 servers. `waivers` maps `RULE` or `RULE@PLACE` to the reason.
    """
    if parallelism < 1 or not (time_limit is None or time_limit > 0):
        name = "parallelism" if parallelism < 1 else "the time limit"
        raise input_error(None, f"{name} must be above 0", "give a larger number, or leave it out")
    with limited(str(target)):
        workloads = [read_workload(deployment) for deployment in read_target(Path(target))]
    if isinstance(inventory, Mapping):
        cloud: Inventory | None = parse_inventory(Node.of(dict(inventory), "inventory"))
    else:
        cloud = None if inventory is None else parse_inventory(read_document(inventory))
    assessed = [assess(each, cloud, parallelism=parallelism, time_limit=time_limit) for each in workloads]
    stacks = [stack for stack, _ in assessed]
    findings = [
        evolve(finding, place=f"{stack.name}: {finding.place}" if finding.place else stack.name)
        if len(stacks) > 1
        else finding
        for stack, found in assessed
        for finding in found
    ]
    findings += [] if cloud else [_NO_INVENTORY]
    return CheckReport(
        verdict=worst(stack.verdict for stack in stacks),
        findings=tuple(waive(findings, [Waiver(*each) for each in (waivers or {}).items()])),
        stacks=tuple(stacks),
    )


def take_inventory(cloud: str | None = None, *, project: str | None = None) -> dict[str, Any]:
    """Read a cloud's inventory as plain data, as far as the credentials can see. Needs `hostspread[cloud]`.

    `cloud` is an entry of clouds.yaml; without it, the `OS_*` variables apply. An administrator can name
    the `project` whose quotas and resources to read; without it, that is the project of the credentials.
    """
    from hostspread.cloud.connection import connect

    with connect(cloud) as connection:  # first, as it explains a missing extra
        from hostspread.cloud.inventory.live import read_inventory

        return read_inventory(connection, project)
