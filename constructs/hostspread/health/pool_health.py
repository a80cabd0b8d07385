"""What is up in a pool, and what one more failure would leave."""

from hostspread.findings import in_order
from hostspread.health.audited import AuditedPool, Loss
from hostspread.health.losses import Lost
from hostspread.model.pool import Pool
from hostspread.model.project import Project
from hostspread.model.server import by_group
from hostspread.model.zones import worst_loss


def pool_health(pool: Pool, project: Project, lost: Lost) -> AuditedPool:
    up = [server for server in pool.members if server.live.up]
    complete = not project.unread and all(
        each.live.health != "unknown" or each.live.host_is_down for each in pool.members
    )
    left = sum(not lost.takes(server) for server in up)
    hosts = {server.live.host: server.live.host_label for server in up}
    return AuditedPool(
        name=pool.name,
        kind=pool.kind,
        declared=pool.declared,
        members=tuple(server.key for server in sorted(pool.members, key=lambda each: in_order(each.name))),
        policies=tuple(sorted({group.policy or "none" for group in by_group(pool.members)})),
        up=len(up),
        needed=pool.needed,
        complete=complete,
        worst_host=_worst([server.live.host for server in up], pool.needed, hosts) if complete else None,
        worst_zone=_worst([server.live.zone for server in up], pool.needed, {}) if complete else None,
        after_loss=Loss(str(lost), left, left >= pool.needed) if lost and complete else None,
        project=project.name,
    )


def _worst(places: list[str | None], needed: int, labels: dict[str | None, str]) -> Loss | None:
    place, left = worst_loss(filter(None, places))
    return Loss(labels.get(place, place), left, left >= needed) if place and all(places) else None
