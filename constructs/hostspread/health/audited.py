"""The result of `audit`. The fields are the keys of `--format json`."""

from attrs import frozen

from hostspread.findings.report import Report
from hostspread.model.live_server import HostState
from hostspread.model.pool import PoolKind


@frozen(kw_only=True)
class AuditedServer:
    id: str
    name: str
    status: str
    up: bool
    zone: str | None
    host: str | None
    """Nova's `hostId`, which is equal for a project's servers on one host."""
    host_label: str
    """The host as the map shows it: its name for an administrator, or else the start of `host`."""
    condition: str = ""
    """Its status and whatever makes that misleading, such as `ACTIVE, guest paused`."""
    host_state: HostState | None = None
    """None if these credentials cannot see it."""
    lost: bool = False
    """Whether it is on a host or in a zone that `lose` names."""
    project: str = ""


@frozen(kw_only=True)
class AuditedGroup:
    id: str
    name: str
    policy: str
    max_server_per_host: int | None
    """None if the API is too old to say."""
    members: tuple[str, ...]
    hosts_against_policy: tuple[str, ...]
    project: str = ""


@frozen(kw_only=True)
class AuditedBalancer:
    id: str
    name: str
    up: bool
    """False if it is turned off, or if it, a listener or a pool is in error."""
    backends: int
    backends_up: int
    project: str = ""


@frozen
class Loss:
    """A host or zone, and the members that stay up without it."""

    where: str
    left: int
    survives: bool


@frozen(kw_only=True)
class AuditedPool:
    name: str
    kind: PoolKind
    declared: bool
    """False if it is only a guess that its members stand in for each other."""
    members: tuple[str, ...]
    policies: tuple[str, ...]
    up: int
    needed: int
    complete: bool
    """False if it may have more members up than were seen."""
    worst_host: Loss | None
    """None if no member is up, or if the cloud does not say where one is. The same goes for the zone."""
    worst_zone: Loss | None
    after_loss: Loss | None = None
    """Without all that `lose` names. None if it names nothing, or if the pool is not complete."""
    project: str = ""


@frozen(kw_only=True)
class AuditReport(Report):
    project: str
    """Empty for an audit of all projects."""
    complete: bool
    """False if the cloud did not answer for everything."""
    servers: tuple[AuditedServer, ...]
    groups: tuple[AuditedGroup, ...]
    pools: tuple[AuditedPool, ...]
    balancers: tuple[AuditedBalancer, ...] = ()
    lose: tuple[str, ...] = ()
    region: str = ""
