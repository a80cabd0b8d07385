"""Reads the target and the inventory, and judges each stack, alone and with the others of its project."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, cast

from attrs import evolve

from hostspread.files import FilePath, Node, read_document
from hostspread.findings import Finding, input_error, new_finding
from hostspread.findings.waivers import read_waivers, waive
from hostspread.model.intent import Quorum
from hostspread.model.inventory import Inventory
from hostspread.model.pool import Pool, find_pools, require_matches
from hostspread.model.quorums import StatedQuorum, read_quorums
from hostspread.operations.check.report import CheckReport
from hostspread.placement.inventory.parsing import parse_inventory
from hostspread.placement.reading import read_workload
from hostspread.placement.stacks import shortages_together
from hostspread.placement.verdict import StackReport, assess, verdict_of, worst
from hostspread.placement.workload import Workload
from hostspread.projects.targets import Target, evaluated, in_memory
from hostspread.terraform.configuration import limited
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.discovery import read_target
from hostspread.terraform.sources import Variables


def check(
    target: Target,
    inventory: FilePath | Mapping[str, Any] | None = None,
    *,
    parallelism: int = 10,
    time_limit: float | None = None,
    quorum: Mapping[str, Quorum] | None = None,
    waivers: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    variable_files: Sequence[FilePath] = (),
    terraform: str = "terraform",
) -> CheckReport:
    """Say whether a topology will schedule, and what it survives. Bad input raises `InputError`.

    `target` is an app, a stack, the text of `Testing.synth`, or the path of `cdktf.out`, of a folder of
    Terraform files, of one `*.tf.json` or of a plan as JSON.
    `inventory` is a file, or the same as plain data; without one the verdict is `unknown` at best.
    `parallelism` is Terraform's. `time_limit` bounds the search for each stack, in seconds: without it,
    10, or 2 for more than 100 servers. `quorum` maps the name of a pool, a group or some servers to
    `"majority"`, or to the number that must be up. `waivers` maps `RULE` or `RULE@PLACE` to the reason.
    `variables` and `variable_files` are Terraform's `-var` and `-var-file`. `terraform` is the program that
    evaluates HCL.
    """
    if parallelism < 1 or not (time_limit is None or time_limit > 0):
        name = "parallelism" if parallelism < 1 else "the time limit"
        raise input_error(None, f"{name} must be above 0", "give a larger number, or leave it out")
    if isinstance(inventory, Mapping):
        cloud: Inventory | None = parse_inventory(Node.of(dict(inventory), "inventory"))
    else:
        cloud = None if inventory is None else parse_inventory(read_document(inventory))
    given = Variables(dict(variables or {}), tuple(map(Path, variable_files)))
    stacks = in_memory(target)
    with limited(", ".join(stacks) or str(target)):
        deployments = [evaluated(name, one, given) for name, one in stacks.items()]
        deployments = deployments or read_target(Path(cast(FilePath, target)), given, terraform, cloud)
        report = check_deployments(deployments, cloud, read_quorums(quorum), parallelism, time_limit)
    return evolve(report, findings=tuple(waive(report.findings, read_waivers(waivers))))


def check_deployments(
    deployments: Sequence[Deployment],
    cloud: Inventory | None,
    quorums: Sequence[StatedQuorum] = (),
    parallelism: int = 10,
    time_limit: float | None = None,
    *,
    must_match: bool = True,
) -> CheckReport:
    workloads = list(map(read_workload, deployments))
    by_project: dict[object, list[Workload]] = defaultdict(list)
    for workload in workloads:
        by_project[workload.index.deployment.destination].append(workload)
    stacks, found, findings = dict[str, StackReport](), dict[str, list[Finding]](), list[Finding]()
    for workload, pools in zip(workloads, _pools(workloads, quorums, must_match=must_match), strict=True):
        name, project = workload.name, by_project[workload.index.deployment.destination]
        beside = [each for each in project if each is not workload]
        stacks[name], found[name] = assess(
            workload, cloud, pools, beside=beside, parallelism=parallelism, time_limit=time_limit
        )
        for finding in found[name]:
            place = workload.place(finding.place) if finding.place else name
            findings.append(evolve(finding, place=place) if len(workloads) > 1 else finding)
    for project in by_project.values():
        sharing = [
            each for each in project if stacks[each.name].verdict != "impossible" and not each.spans_clouds
        ]
        if cloud and len(sharing) > 1:
            alone = [finding for each in sharing for finding in found[each.name]]
            findings += (shortages := shortages_together(sharing, alone, cloud, time_limit))
            for stack in (stacks[each.name] for each in sharing):
                stacks[stack.name] = evolve(stack, verdict=worst([stack.verdict, verdict_of(shortages)]))
    if not cloud:
        summary = "whether the servers fit is unknown, because no inventory was given"
        fix = "write one with `hostspread inventory -o cloud.yaml`, and pass it with --inventory"
        findings.append(new_finding("no-inventory", summary, fix))
    return CheckReport(
        verdict=worst(stack.verdict for stack in stacks.values()),
        findings=tuple(findings),
        stacks=tuple(stacks.values()),
    )


def _pools(
    workloads: Sequence[Workload], quorums: Sequence[StatedQuorum], *, must_match: bool
) -> list[list[Pool]]:
    """Those of each workload, after its apply. A name need match in only one of them."""
    servers = [[server.applied() for server in workload.remaining] for workload in workloads]
    pools = [find_pools(some, quorums) for some in servers]
    if must_match:
        require_matches(quorums, list(chain(*pools)), list(chain(*servers)))
    return pools
