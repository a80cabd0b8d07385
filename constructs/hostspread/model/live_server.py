"""How a server runs now, and whether that makes it up."""

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

Health = Literal["up", "down", "unknown"]
Existence = Literal["exists", "planned", "missing"]
"""A `planned` server is one that an apply adds. A `missing` one was made, and Nova no longer has it."""
Guest = Literal["running", "paused", "stopped", "crashed", "suspended", "gone"]
HostState = Literal["up", "disabled", "silent", "fenced"]
"""A `silent` host may be dead, or only cut off. For a `fenced` one, the operator vouches that it is off."""
Test = Literal["ready", "health", "monitor", "balancer"]

_RUNNING = frozenset({"ACTIVE", "MIGRATING", "PASSWORD", "VERIFY_RESIZE"})
# The tasks that take a server down while its status stays as it was, each with the word that reports use.
_GOING_DOWN = {
    **dict.fromkeys(("deleting", "soft-deleting"), "DELETING"),
    **dict.fromkeys(("powering-off", "pausing", "suspending", "rescuing"), "STOPPING"),
    **dict.fromkeys(("shelving", "shelving_image_pending_upload", "shelving_image_uploading"), "SHELVING"),
    "shelving_offloading": "SHELVING",
}
_FAILURES: dict[Test, str] = {
    "ready": "fails --ready",
    "health": "fails --health",
    "monitor": "fails its balancer's check",
    "balancer": "gets no traffic",
}


@frozen(kw_only=True)
class LiveServer:
    """What Nova says, or what a state or an inventory recorded of that. With no facts, health is unknown."""

    existence: Existence = "exists"
    status: str | None = None
    """Nova's own word, and never one of ours."""
    task: str | None = None
    """What Nova is doing to it, such as `powering-off`."""
    fault: str | None = None
    locked: bool = False
    launched_at: str = ""
    """When it was created, or last rebuilt or moved."""
    guest: Guest | None = None
    """What the hypervisor last reported, which can differ from the status."""
    failed_test: Test | None = None
    """Which of the user's tests, or its load balancer, says that it does not serve."""

    zone: str | None = None
    host: str | None = None
    """Its name in an inventory, or Nova's `hostId`. A server that is on no host has none."""
    host_name: str | None = None
    """Nova tells only administrators."""
    node: str | None = None
    """Its hypervisor's name, which tells apart the bare metal machines behind one host."""
    host_state: HostState | None = None
    """None where the credentials cannot see it."""
    size: Mapping[str, int] = field(factory=dict, hash=False)
    """What it takes of its host, by resource class."""

    attached: Mapping[str, bool] | None = field(default=None, hash=False)
    """The ids of the volumes that Nova lists, and whether each is deleted with the server."""
    missing_volumes: tuple[str, ...] = ()
    """The data volumes that it should have, and lacks."""
    ephemeral_gb: int = 0
    """The size of its second local disk, which shelving and evacuation lose."""
    fixed_ips: tuple[str, ...] = ()
    floating_ips: tuple[str, ...] = ()
    missing_addresses: tuple[str, ...] = ()
    """Those of its ports that Nova does not list. Nova's list can lag, so it may yet be serving."""

    @property
    def health(self) -> Health:
        return "down" if self.failed_test or self.missing_addresses else self._health_in_cloud

    @property
    def up(self) -> bool:
        return self.health == "up"

    @property
    def reliable(self) -> bool:
        """Whether it can be counted on while another member is taken down."""
        return self.up and self.status != "ERROR"

    @property
    def may_serve(self) -> bool:
        """Whether taking it down can harm its pool. One that fails a test may still hold up a quorum."""
        return self._health_in_cloud != "down"

    @property
    def may_run(self) -> bool:
        """Whether its guest may be writing to its disks, even if it is not up."""
        if self.existence != "exists" or self.host_state == "fenced":
            return False
        return self.may_serve or self.guest in ("running", "paused") or self.status == "ACTIVE"

    @property
    def missing(self) -> bool:
        return self.existence == "missing"

    @property
    def planned(self) -> bool:
        return self.existence == "planned"

    @property
    def going_down(self) -> bool:
        return self.status in ("ACTIVE", "ERROR") and self.task in _GOING_DOWN

    @property
    def host_is_down(self) -> bool:
        return self.host_state in ("silent", "fenced")

    @property
    def failed_to_boot(self) -> bool:
        return self.status == "ERROR" and not self.host and not self.going_down

    @property
    def host_label(self) -> str:
        return self.host_name or (self.host or "")[:8]

    @property
    def shown_status(self) -> str:
        """For reports only: Nova's status, or a word of ours where it has none or its own would mislead."""
        if self.existence != "exists":
            return "MISSING" if self.missing else "NEW"
        if self.status == "ACTIVE" and self.host_is_down:
            return "HOST_DOWN" if self.host_state == "fenced" else "UNKNOWN"
        if self.task and self.going_down:
            return _GOING_DOWN[self.task]
        return _FAILURES[self.failed_test] if self.failed_test else self.status or "UNKNOWN"

    @property
    def condition(self) -> str:
        """For reports only: its status, and whatever else keeps it from being up."""
        shown = self.shown_status
        if self.host_is_down:
            return shown if shown == "HOST_DOWN" else f"{shown}, host down"
        guest_differs = self.status in _RUNNING and self.guest not in ("running", None)
        if (guest_differs and not self.going_down) or (self.status == "ERROR" and self.up):
            return f"{shown}, guest {self.guest}"
        if self.missing_addresses:
            return f"{shown}, port missing"
        return f"{shown}, volume missing" if self.missing_volumes else shown

    @property
    def _health_in_cloud(self) -> Health:
        if self.existence != "exists" or self.host_state == "fenced":
            return "down"
        if self.status in (None, "UNKNOWN") or (self.status in _RUNNING and self.host_state == "silent"):
            return "unknown"
        if self.going_down or self.missing_volumes:
            return "down"
        if self.status == "ERROR" and self.guest == "running":  # a failed operation can leave a guest running
            return "unknown" if self.host_state == "silent" else "up"
        return "up" if self.status in _RUNNING and self.guest in ("running", None) else "down"
