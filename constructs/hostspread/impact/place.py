"""The guard's rules about where a plan would build, and about a plan that the gate has stopped."""

from collections.abc import Iterable, Iterator, Sequence

from hostspread.findings import Finding, counted, new_finding
from hostspread.impact.disruption import Disruption
from hostspread.impact.options import GuardOptions
from hostspread.model.server import Server
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.resource import Resource

# Every project sees these, so they stay in the state whatever the credentials.
_SHARED = (
    "openstack_compute_keypair",
    "openstack_compute_flavor",
    "openstack_compute_aggregate",
    "openstack_identity_",
    "openstack_images_",
)


def misplaced(disruption: Disruption, options: GuardOptions) -> Iterator[Finding]:
    if not options.may_move:
        yield from _wrong_project(disruption.plan.deployment)
    if not options.may_copy and (running := disruption.running_already):
        new = [server for server in disruption.servers if server.change.action == "create"]
        is_sure = any(server.stack for server in running) or len(running) >= len(new)
        yield new_finding(
            "second-copy",
            f"the state is empty, but {counted(len(running), 'server')} of this stack run already",
            "find the state, or take them over with `hostspread import`; if you want a copy, waive this",
            details=(f"server {server.id}" for server in running),
            severity="error" if is_sure else "warning",
        )


def stopped(plan: Deployment) -> Iterator[Finding]:
    if refusal := plan.gate.refusal:
        summary = "the stack's gate stopped this plan, so it cannot be applied"
        fix = "follow the other findings, or the gate's own words above"
        yield new_finding("gate-refused", summary, fix, details=refusal)


def starts_empty(plan: Deployment) -> bool:
    """Whether the state holds nothing of the cloud, and the plan imports nothing."""
    return not any(each.before for each in _in_project((*plan.resources, *plan.drift)))


def twins(new: Sequence[Server], running: Iterable[Server]) -> tuple[Server, ...]:
    """The running servers of the same stack. Where there is no stack, only the same name can tell."""
    stacks = {server.stack for server in new if server.stack}
    names = {server.name for server in new if not server.stack}
    return tuple(each for each in running if (each.stack in stacks if each.stack else each.name in names))


def _wrong_project(plan: Deployment) -> Iterator[Finding]:
    vanished = [each for each in _in_project(plan.drift) if each.destroyed]
    all_vanished = bool(vanished) and not any(each.before for each in _in_project(plan.resources))
    fix = "plan again with the stack's own credentials"
    if plan.gate.is_at_home is False:
        summary = "the plan was made for another project or region than the stack runs in"
        yield new_finding("wrong-project", summary, fix)
    elif plan.gate.is_at_home is None and all_vanished:
        yield new_finding(
            "wrong-project",
            f"the plan found none of the state's {counted(len(vanished), 'resource')}, and would forget them",
            f"{fix}; if they really were deleted, waive this",
            severity="error" if len(vanished) > 1 else "warning",
        )


def _in_project(resources: Iterable[Resource]) -> Iterator[Resource]:
    for resource in resources:
        is_in_cloud = resource.managed and resource.type.startswith("openstack_")
        if is_in_cloud and not resource.type.startswith(_SHARED):
            yield resource
