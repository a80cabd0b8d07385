"""An audit in Prometheus's text format."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from hostspread.cli.report import printable
from hostspread.findings import Finding
from hostspread.health.audited import AuditedPool, AuditReport, Loss

Sample = tuple[Sequence[str], float | None]
"""The values of its labels, and its own. One that is unknown is left out."""

_POOL_METRICS: dict[str, tuple[str, Callable[[AuditedPool], int | None]]] = {
    "members": ("The members that a pool should have.", lambda pool: len(pool.members)),
    "members_up": ("The members that are known to be up.", lambda pool: pool.up),
    "members_needed": ("The quorum: the members that must be up.", lambda pool: pool.needed),
    "left_after_host_loss": ("The members up without the worst host.", lambda pool: _left(pool.worst_host)),
    "left_after_zone_loss": ("The members up without the worst zone.", lambda pool: _left(pool.worst_zone)),
    "left_after_loss": ("The members up without what --lose names.", lambda pool: _left(pool.after_loss)),
}
_BALANCER_METRICS = {
    "up": "1 if the load balancer is turned on, and no part of it is in error.",
    "backends": "The backends in its pools that are in use.",
    "backends_up": "The backends that it sends traffic to.",
}


def render(report: AuditReport, findings: Sequence[Finding], *, at: float) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, labels: Sequence[str], samples: Iterable[Sample]) -> None:
        metric = Gauge(f"hostspread_{name}", meaning, ["project", *labels], registry=registry)
        for values, value in samples:
            if value is not None:
                metric.labels(*map(printable, values)).set(value)

    whole = [report.project]
    gauge("audit_timestamp_seconds", "When the audit ran.", [], [(whole, at)])
    gauge("audit_complete", "1 if the cloud answered for everything.", [], [(whole, report.complete)])
    counts = Counter((report.project, finding.rule, finding.severity) for finding in findings)
    gauge("findings", "The audit's findings, after waivers.", ["rule", "severity"], counts.items())
    servers = (([each.project, each.name, each.id], each.up) for each in report.servers)
    gauge("server_up", "1 if the server is up.", ["server", "id"], servers)
    groups = (([g.project, g.name, g.id, g.policy], len(g.hosts_against_policy)) for g in report.groups)
    gauge("group_hosts_against_policy", "The hosts that break a policy.", ["group", "id", "policy"], groups)
    balancers = [([each.project, each.name, each.id], each) for each in report.balancers]
    for name, meaning in _BALANCER_METRICS.items():
        samples = ((labels, getattr(balancer, name)) for labels, balancer in balancers)
        gauge(f"balancer_{name}", meaning, ["balancer", "id"], samples)
    pools = list(zip(_labels(report.pools), report.pools, strict=True))
    for name, (meaning, read) in _POOL_METRICS.items():
        gauge(f"pool_{name}", meaning, ["pool"], ((labels, read(pool)) for labels, pool in pools))
    return generate_latest(registry)


def _labels(pools: Sequence[AuditedPool]) -> list[list[str]]:
    """Two groups may have one name, and must not have one series."""
    uses = Counter((pool.project, pool.name) for pool in pools)
    return [
        [
            pool.project,
            pool.name if uses[pool.project, pool.name] == 1 else f"{pool.name} ({pool.members[0]})",
        ]
        for pool in pools
    ]


def _left(loss: Loss | None) -> int | None:
    return loss.left if loss else None
