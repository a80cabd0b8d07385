"""The quota that a workload needs of Nova, Neutron, Cinder and Octavia, and whether it is there."""

from collections import Counter
from collections.abc import Iterator, Mapping

from attrs import evolve, frozen

from hostspread.findings import Finding, new_finding, not_known
from hostspread.model.catalog import Flavor
from hostspread.model.inventory import DEFAULT_QUOTAS, DEFAULT_VOLUME_TYPE, RAM, VCPUS, Inventory, Quota
from hostspread.model.server import Server, by_group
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


def needs(workload: Workload, inventory: Inventory) -> list[QuotaNeed]:
    flavors = {flavor.name: flavor for flavor in inventory.flavors or ()}
    claims = {claim.address: claim for claim in workload.claims}
    for server in workload.servers:
        # A server that was removed from a configuration has no claim.
        claim = claims.get(server.address) or Claim(address=server.address, action="delete", after={})
        claims[server.address] = _with_size(claim, server, workload.deployed.get(server.address), flavors)
    total, net, peak = Counter[str](), Counter[str](), Counter[str]()
    for claim in claims.values():
        after, before = (_typed(amounts, inventory) for amounts in (claim.after, claim.before))
        total.update(after)
        net.update(after)
        net.subtract(before)
        peak.update(after if claim.action == "replace-creating-first" else after - before)
        if claim.action == "create":
            peak.update(claim.perhaps)
    unknown = set(_typed({name: 1 for claim in claims.values() for name in claim.unknown}, inventory))
    if not all(isinstance(server.spec.flavor, Flavor) for server in workload.scheduled):
        unknown |= {"nova.cores", "nova.ram"}
    summed = [
        QuotaNeed(name=name, total=total[name], net=net[name], peak=peak[name], complete=name not in unknown)
        for name in dict.fromkeys([*DEFAULT_QUOTAS, *inventory.quotas])
        if total[name] or peak[name] or name in unknown
    ]
    return [*summed, *_per_group(workload, inventory), *_per_item(workload)]


def _typed(amounts: Mapping[str, int], inventory: Inventory) -> Counter[str]:
    """Count the volumes that name no type under the cloud's default one."""
    found = Counter[str]()
    for name, amount in amounts.items():
        found[name.replace(DEFAULT_VOLUME_TYPE, inventory.default_volume_type)] += amount
    return found


def _with_size(claim: Claim, server: Server, running: Server | None, flavors: Mapping[str, Flavor]) -> Claim:
    """Add the server itself, whose size was not known before its flavor was looked up."""
    change = server.change
    after = {} if change.deleted else _size(server.spec.flavor)
    before = {} if change.action == "create" else _size(server.spec.flavor)
    if running and (size := running.live.size):
        before = {"nova.instances": 1, "nova.cores": size[VCPUS], "nova.ram": size[RAM]}
    elif change.before and (old := flavors.get(change.before.spec.flavor_name or "")):
        before = _size(old)
    if change.action == "keep" and not change.resized:
        after = before
    after, before = {**claim.after, **after}, {**claim.before, **before}
    return evolve(claim, action=change.action, after=after, before=before)


def _size(flavor: object) -> dict[str, int]:
    known = {"nova.cores": flavor.vcpus, "nova.ram": flavor.ram_mb} if isinstance(flavor, Flavor) else {}
    return {"nova.instances": 1, **known}


def _per_group(workload: Workload, inventory: Inventory) -> Iterator[QuotaNeed]:
    others = Counter(each.group_key for each in workload.other_servers(inventory))
    ids = {server.id for server in workload.servers}
    for group, members in by_group(workload.remaining).items():
        total = len(members) + max(others[group.id] if group.id else 0, len({*group.members} - ids))
        actions = Counter(each.change.action for each in members)
        net = 0 if actions["keep"] == len(members) else total
        peak = net + actions["replace-creating-first"]
        yield QuotaNeed(name=MEMBERS, total=total, net=net, peak=peak, place=group.key)


def _per_item(workload: Workload) -> Iterator[QuotaNeed]:
    items = [(each.spec.metadata_items, each.address) for each in workload.scheduled]
    sizes = [(each.size_gb, each.address) for each in workload.new_volumes if isinstance(each.size_gb, int)]
    sizes += [(new, address) for address, old, new in workload.resized_volumes if new > old]
    for name, amounts in ("nova.metadata_items", items), ("cinder.per_volume_gigabytes", sizes):
        amount, place = max(amounts, default=(0, ""))
        if amount:
            yield QuotaNeed(name=name, total=amount, net=amount, peak=amount, place=place)


def judge(needed: list[QuotaNeed], workload: Workload, inventory: Inventory | None) -> Iterator[Finding]:
    """With no inventory, OpenStack's defaults stand in, and exceeding one is only a warning."""
    project = next(filter(None, (each.other_project for each in workload.deployed.values())), None)
    if inventory and inventory.project and project:
        if any(need.peak for need in needed):
            reason = "the inventory describes another project than the one that runs this stack"
            fix = f"take the inventory with --project {project}"
            yield not_known(None, "the quota", reason, fix, rule="missing-fact")
        return
    for need in needed:
        quota = (inventory.quotas if inventory else DEFAULT_QUOTAS).get(need.name)
        service = need.name.partition(".")[0]
        what = f"the quota of {service.title()}"
        if inventory and need.peak and (setter := workload.quota_sets.get(service)):
            fix = f"apply {setter} first, with -target, and take the inventory again"
            yield not_known(setter, what, "the same apply sets it", fix, rule="not-modelled")
        elif quota is None and need.peak:
            fix = f"give quotas.{service} in the inventory, and take it out of `unknown`"
            yield not_known(None, what, "the inventory lists it under `unknown`", fix, rule="missing-fact")
        elif quota and quota.limit >= 0:
            yield from _excess(need, quota, workload, is_default=not inventory)


def _excess(need: QuotaNeed, quota: Quota, workload: Workload, *, is_default: bool) -> Iterator[Finding]:
    # A configuration shows which servers exist and go, but of the rest that is partly assumed.
    is_assumed = not workload.planned and not need.place and need.name not in _OF_SERVERS
    if is_assumed and quota.stated and need.net <= 0 and need.total > max(quota.limit, quota.used):
        # More was taken to exist than the whole project uses, so at least the difference is new.
        need = evolve(need, net=need.total - quota.used, peak=need.total - quota.used)
    # An inventory that states no use still cannot have less in use than this workload holds.
    used = 0 if need.place else max(quota.used, need.total - need.net)
    frees_unseen = is_assumed and len(workload.remaining) < len(workload.servers)
    if need.net > 0 and (need.total if frees_unseen else used + need.net) > quota.limit:
        yield _over("above-default-quota" if is_default else "quota-exceeded", need, need.net, used, quota)
    elif need.peak > 0 and used + need.peak > quota.limit:
        yield _over("above-default-quota" if is_default else "quota-peak", need, need.peak, used, quota)


def _over(rule: str, need: QuotaNeed, amount: int, used: int, quota: Quota) -> Finding:
    service, _, name = need.name.partition(".")
    is_sure = amount == need.net and rule != "quota-peak"
    wanted = f"needs {amount}" if is_sure else f"may need {amount} during the apply"
    limit = "the limit is" if quota.stated else "OpenStack's default is"
    in_use = f", with {used} in use" if used else ""
    split = "split the group into several, or " if need.name == MEMBERS else ""
    state = "" if quota.stated else f"; if it already is, give it under quotas.{service} in an inventory"
    summary = f"{service.title()} quota {name}: {wanted}, but {limit} {quota.limit}{in_use}"
    fix = f"{split}have the project's {name} quota raised to {used + need.peak} or more{state}"
    return new_finding(rule, summary, fix, need.place or need.name)
