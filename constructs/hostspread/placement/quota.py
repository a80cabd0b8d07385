"""The quota that a workload needs of Nova, Neutron, Cinder and Octavia, and whether it is there."""

from collections import Counter
from collections.abc import Iterator, Mapping

from attrs import evolve, frozen

from hostspread.findings import Finding, Severity, new_finding, not_known
from hostspread.model.catalog import Flavor
from hostspread.model.inventory import DEFAULT_QUOTAS, DEFAULT_VOLUME_TYPE, RAM, VCPUS, Inventory, Quota
from hostspread.model.server import Server, by_group
from hostspread.placement.name_resolution import new_volumes
from hostspread.placement.workload import Claim, Workload

MEMBERS = "nova.server_group_members"
_OF_SERVERS = "nova.instances", "nova.cores", "nova.ram"


@frozen(kw_only=True)
class QuotaNeed:
    name: str
    """Such as `nova.cores`."""
    total: int
    """What the workload holds after the apply."""
    net: int
    """How much of that is new; negative if the apply frees some."""
    peak: int
    """The most that may be new at any moment of the apply."""
    place: str | None = None
    """Set where the limit is on each group, server or volume: the one that takes most."""
    complete: bool = True
    """False if a flavor's or a volume's size is unknown, so that the figures are only a lower bound."""


def needs(workload: Workload, deployed: Mapping[str, Server], inventory: Inventory | None) -> list[QuotaNeed]:
    servers = {server.address: server for server in workload.servers}
    flavors = {flavor.name: flavor for flavor in (inventory and inventory.flavors) or ()}
    total, net, peak = Counter[str](), Counter[str](), Counter[str]()
    default_type = inventory.default_volume_type if inventory else DEFAULT_VOLUME_TYPE
    claims = {claim.address: _with_type(claim, default_type) for claim in workload.claims}
    for address, server in servers.items():
        claim = claims.get(address, Claim(address=address, action=server.change.action, after={}))
        claims[address] = _with_size(claim, server, deployed.get(address), flavors)
    for claim in claims.values():
        total.update(claim.after)
        net.update(claim.after)
        net.subtract(claim.before)
        overlaps = claim.action == "replace-creating-first"
        peak.update(Counter(claim.after) - Counter(() if overlaps else claim.before))
        peak.update(claim.perhaps if claim.action == "create" else {})
    sized = all(isinstance(server.spec.flavor, Flavor) for server in workload.scheduled)
    unknown = {name for claim in claims.values() for name in claim.unknown}
    unknown |= set() if sized else {"nova.cores", "nova.ram"}
    summed = [
        QuotaNeed(name=name, total=total[name], net=net[name], peak=peak[name], complete=name not in unknown)
        for name in dict.fromkeys([*DEFAULT_QUOTAS, *(inventory.quotas if inventory else ())])
        if total[name] or peak[name] or name in unknown
    ]
    return [*summed, *_per_item(workload, deployed, inventory)]


def _with_type(claim: Claim, default_type: str) -> Claim:
    """Count the volumes that name no type under the cloud's default one."""

    def typed(amounts: Mapping[str, int]) -> Counter[str]:
        found = Counter[str]()
        for name, amount in amounts.items():
            found[name.replace(DEFAULT_VOLUME_TYPE, default_type)] += amount
        return found

    if default_type == DEFAULT_VOLUME_TYPE:
        return claim
    unknown = list(typed(Counter(claim.unknown)))
    return evolve(claim, after=typed(claim.after), before=typed(claim.before), unknown=unknown)


def _with_size(
    claim: Claim, server: Server, existing_server: Server | None, flavors: Mapping[str, Flavor]
) -> Claim:
    """Add the server itself, whose size was not known before its flavor was looked up."""
    after = _size(server.spec.flavor) if server.change.action != "delete" else {}
    before = {} if server.change.action == "create" else _size(server.spec.flavor)
    if existing_server and existing_server.live.size:
        before = {
            "nova.instances": 1,
            "nova.cores": existing_server.live.size[VCPUS],
            "nova.ram": existing_server.live.size[RAM],
        }
    elif server.change.before and (old := flavors.get(server.change.before.spec.flavor_name or "")):
        before = _size(old)
    if server.change.action == "keep" and not server.change.resized:
        after = before
    return evolve(
        claim, action=server.change.action, after={**claim.after, **after}, before={**claim.before, **before}
    )


def _size(flavor: object) -> dict[str, int]:
    known = {"nova.cores": flavor.vcpus, "nova.ram": flavor.ram_mb} if isinstance(flavor, Flavor) else {}
    return {"nova.instances": 1, **known}


def _per_item(
    workload: Workload, deployed: Mapping[str, Server], inventory: Inventory | None
) -> Iterator[QuotaNeed]:
    ours = set(map(id, deployed.values()))
    others = Counter(
        each.group_key for each in (inventory and inventory.servers) or () if id(each) not in ours
    )
    ids = {server.id for server in workload.servers}
    for group, members in by_group(workload.remaining).items():
        overlap = sum(each.change.action == "replace-creating-first" for each in members)
        count = len(members) + max(others[group.id] if group.id else 0, len({*group.members} - ids))
        growing = any(each.change.action != "keep" for each in members)
        yield QuotaNeed(
            name=MEMBERS, total=count, net=count * growing, peak=(count + overlap) * growing, place=group.key
        )
    largest = {
        "nova.metadata_items": [(each.spec.metadata_items, each.address) for each in workload.scheduled],
        "cinder.per_volume_gigabytes": [
            (each.size_gb, each.address) for each in new_volumes(workload) if isinstance(each.size_gb, int)
        ]
        + [(new, address) for address, old, new in workload.resized_volumes if new > old],
    }
    for name, amounts in largest.items():
        amount, place = max(amounts, default=(0, ""))
        if amount:
            yield QuotaNeed(name=name, total=amount, net=amount, peak=amount, place=place)


def judge(needed: list[QuotaNeed], workload: Workload, inventory: Inventory | None) -> Iterator[Finding]:
    """With no inventory, OpenStack's defaults stand in, and exceeding one is only a warning."""
    # A configuration shows that servers went, but not the ports, volumes and groups that go with them.
    frees_unseen = not workload.planned and len(workload.remaining) < len(workload.servers)
    for need in needed:
        quota = (inventory.quotas if inventory else DEFAULT_QUOTAS).get(need.name)
        service = need.name.partition(".")[0]
        what = f"the quota of {service.title()}"
        if inventory and need.peak and (setter := workload.quota_sets.get(service)):
            fix = f"apply {setter} first, with -target, and take the inventory again"
            yield not_known(setter, what, "the same apply sets it", fix, rule="not-modelled")
            continue
        if quota is None and need.peak:
            fix = f"give quotas.{service} in the inventory, and take it out of `unknown`"
            yield not_known(None, what, "the inventory lists it under `unknown`", fix, rule="missing-fact")
        if quota is None or quota.limit < 0:
            continue
        # An inventory that states no use still cannot have less in use than this workload holds.
        used = 0 if need.place else max(quota.used, need.total - need.net)
        unsure = frees_unseen and not need.place and need.name not in _OF_SERVERS
        if need.net > 0 and (need.total if unsure else used + need.net) > quota.limit:
            rule = "quota-exceeded" if inventory else "above-default-quota"
            yield _over(rule, "error" if inventory else "warning", need, need.net, used, quota)
        elif need.peak > 0 and used + need.peak > quota.limit:
            yield _over(
                "quota-peak" if inventory else "above-default-quota", "warning", need, need.peak, used, quota
            )


def _over(rule: str, severity: Severity, need: QuotaNeed, amount: int, used: int, quota: Quota) -> Finding:
    service, _, name = need.name.partition(".")
    wanted = (
        f"needs {amount}"
        if amount == need.net and rule != "quota-peak"
        else f"may need {amount} during the apply"
    )
    limit = "the limit is" if quota.stated else "OpenStack's default is"
    split = "split the group into several, or " if need.name == MEMBERS else ""
    state = "" if quota.stated else f"; if it already is, give it under quotas.{service} in an inventory"
    return new_finding(
        rule,
        f"{service.title()} quota {name}: {wanted}, but {limit} {quota.limit}"
        + (f", with {used} in use" if used else ""),
        f"{split}have the project's {name} quota raised to {used + need.peak} or more{state}",
        need.place or need.name,
        severity=severity,
    )
