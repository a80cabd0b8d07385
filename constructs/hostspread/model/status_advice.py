"""Why a server is not up, in plain words, and what brings it back."""

import re

from hostspread.model.server import Server

# A pattern in Nova's fault message, what it means, and the cure. The first match counts.
_FAULTS = [
    (
        r"no valid host",
        "no host passed the scheduler: the zone is full, every host that the group's policy allows is "
        "taken, or no host suits the flavor or the image",
        "`hostspread check` shows which rule leaves no host; then use another zone, flavor or policy",
    ),
    (
        r"exceeded max|exhausted all hosts|affinity instance group policy",
        "the hosts that it was sent to turned it down, usually because members of its group were "
        "created at the same time and raced for them",
        "create the members one after another (depends_on, or -parallelism=1), and replace this one",
    ),
    (
        r"quota|limit ?exceeded|exceeds allowed",
        "a quota ran out while it was being built",
        "free what the fault names or have the quota raised, then replace the server",
    ),
    (
        r"volume|block device",
        "a volume could not be made or attached: often its storage zone is not one that the host can use",
        "check the volume's status and zone with `openstack volume list --long`, then replace the server",
    ),
    (
        r"network|\bport\b|virtual interface|binding|fixed ip",
        "its network could not be set up: the subnet is out of addresses, or the port would not bind",
        "check the port and the subnet's free addresses, then replace the server",
    ),
    (
        r"image",
        "its image could not be used on that host or with that flavor",
        "check that the image is active and fits the flavor's disk, then replace the server",
    ),
]
_REFUSED_MOVE = (
    r"affinity instance group policy",
    "a migration, resize or evacuation chose a host that its group's policy does not allow",
    "run `openstack server reboot --hard {id}`; then move members one at a time, and force no host",
)
_OTHER_FAULT = (
    "the operation failed on the cloud's side; only the operator can see more",
    "try `openstack server reboot --hard {id}`, or replace the server; give the operator its id",
)

_WAIT = "wait for the operation to end; ask the operator if it does not"
_CURES = {
    "SHUTOFF": "openstack server start {id}",
    "PAUSED": "openstack server unpause {id}",
    "SUSPENDED": "openstack server resume {id}",
    "RESCUE": "openstack server unrescue {id}",
    "SHELVED": "openstack server unshelve {id}",
    "SHELVED_OFFLOADED": "openstack server unshelve {id}",
    "VERIFY_RESIZE": "openstack server resize confirm {id}",
}

BLOCKS_TERRAFORM = frozenset(
    {"HARD_REBOOT", "PASSWORD", "REBOOT", "REBUILD", "RESCUE", "RESIZE", "REVERT_RESIZE", "SUSPENDED"}
    | {"UNKNOWN", "VERIFY_RESIZE"}
)
"""The provider cannot refresh a server in these statuses, so the whole plan fails."""


def explain(server: Server) -> tuple[tuple[str, ...], str]:
    """Return the evidence and the fix for a server that is not simply active."""
    evidence: tuple[str, ...]
    live = server.live
    if live.missing:
        return (), "apply its stack again, to create it"
    if live.host_state == "fenced":
        evidence = ("the operator has marked its host as down",)
        return evidence, f"bring the host back, or run: openstack server evacuate {server.id}"
    if live.host_state == "silent":
        evidence = ("its host does not report to Nova, or is disabled and cannot be checked",)
        return evidence, "ask the operator to bring the host back, or to fence it and evacuate the server"
    if live.going_down:
        return (), _WAIT
    if live.status == "ERROR":
        faults = _FAULTS if live.failed_to_boot else [_REFUSED_MOVE, *_FAULTS]
        matches = (rest for pattern, *rest in faults if re.search(pattern, live.fault or "", re.IGNORECASE))
        meaning, fix = next(matches, _OTHER_FAULT)
        evidence = (
            f"Nova says: {' '.join(live.fault.split())}" if live.fault else "Nova recorded no fault",
            f"that means {meaning}",
            *(["its guest still runs, so replacing it is an outage"] if live.up else []),
            "if it failed after its creation, Terraform plans nothing for it: use -replace",
        )
        return evidence, fix.format(id=server.id)
    if live.status == "ACTIVE" and live.guest not in ("running", None):
        evidence = (f"Nova says ACTIVE, but the hypervisor says that the guest is {live.guest}",)
        return evidence, f"openstack server reboot --hard {server.id}"
    if live.missing_addresses:
        address = live.missing_addresses[0]
        find = f"openstack port list --fixed-ip ip-address={address}"
        evidence = (f"the port with the address {address} is not attached",)
        return evidence, f"find it with `{find}`, then: openstack server add port {server.id} PORT"
    if live.status == "ACTIVE" and live.missing_volumes:
        evidence = tuple(f"volume {volume} is not attached" for volume in live.missing_volumes)
        return evidence, f"openstack server add volume {server.id} {live.missing_volumes[0]}"
    blocks = ("in this status, every Terraform plan that holds this server fails",)
    fix = _CURES.get(status := live.status or "UNKNOWN", _WAIT)
    return blocks if status in BLOCKS_TERRAFORM else (), fix.format(id=server.id)
