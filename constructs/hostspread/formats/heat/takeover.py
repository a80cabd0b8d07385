"""Finds, for each resource that a template comes to, the one that a running stack has made of it."""

from collections.abc import Iterable

from hostspread.files import Problems
from hostspread.formats.heat.language.computed import is_computed
from hostspread.formats.heat.plan import PORT, RULE, SERVER, VOLUME, Path, Plan, Planned
from hostspread.model.addresses import label_for
from hostspread.model.adoption import Adoption
from hostspread.model.intent import BOOT_ARGUMENTS
from hostspread.model.running_stack import Json, RunningStack
from hostspread.model.security_rule import Rule

_RULE_FIELDS = "direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix"
# What Terraform cannot read back or spells otherwise, and would replace a resource to set.
_IGNORED = {
    SERVER: (*BOOT_ARGUMENTS, "network_mode", "availability_zone_hints", "personality"),
    "networking_secgroup_v2": ("delete_default_rules",),
    RULE: ("protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "description"),
    VOLUME: ("scheduler_hints",),
    "compute_volume_attach_v2": ("multiattach", "device"),
    "compute_keypair_v2": ("public_key",),
    "networking_subnet_v2": ("prefix_length",),
    "lb_pool_v2": ("listener_id", "loadbalancer_id"),
}
_PARENTS = {"lb_member_v2": "pool_id", "lb_l7rule_v2": "l7policy_id"}
_ROUTES = {"networking_router_route_v2": "router_id", "networking_subnet_route_v2": "subnet_id"}


def adoptions(plan: Plan, running: RunningStack, problems: Problems) -> dict[str, Adoption]:
    """By address. Whatever Terraform would have to create is an error."""
    _compare_parameters(plan, running, problems)
    finder, found = _Finder(plan, running), {}
    paths = {planned: path for path, planned in plan.resources.items()}
    for planned in plan.in_order:
        if not isinstance(planned, Planned) or planned.data or planned.kind == "terraform_data":
            continue
        kind, path = planned.kind, paths.get(planned)
        if kind == "random_password":
            summary = "Terraform would make another secret than the one that Heat made"
            fix = "turn it into a hidden parameter, and give that Heat's value"
            problems.error(planned.origin, summary, fix)
        elif id := finder.id_of(planned, path):
            address = f"openstack_{kind.removeprefix('openstack_')}.{label_for(planned.label)}"
            found[address] = Adoption(
                id=id, ignore=_ignored(plan, planned, path), **finder.lifetime(kind, id)
            )
        else:
            summary = f"the stack {running.name} has no {kind} for {planned.label}, "
            summary += "so Terraform would create one"
            fix = "give the template and the parameters that the stack runs with"
            problems.error(planned.origin, summary, fix)
    used = {part for each in found.values() for part in each.id.split("/")}
    for path, id in running.resources.items():
        if path not in plan.converted and id not in used:
            name, fix = "/".join(path), "give the template that the stack runs with"
            summary = f"the stack has {name}, which the template lacks; Terraform will not manage it"
            problems.warn(plan.origin, summary, fix, rule="not-imported")
    return found


def _ignored(plan: Plan, planned: Planned, path: Path | None) -> tuple[str, ...]:
    ignored = list(_IGNORED.get(planned.kind, ()))
    if "value_specs" in planned.arguments:
        ignored.append("value_specs")
    # Heat ends a name that it chooses with random letters. It also names a server's own ports.
    named_by_heat = planned.arguments.get("name") == plan.default_name(path) if path else planned.kind == PORT
    return (*ignored, "name") if named_by_heat else tuple(ignored)


def _compare_parameters(plan: Plan, running: RunningStack, problems: Problems) -> None:
    """With another image or flavor, the first plan would rebuild or resize every server."""
    for name, value in plan.parameters.items():
        theirs = running.parameters.get(name)
        if theirs is None or not isinstance(value, str | int | float) or is_computed(value):
            continue
        spellings = [theirs.capitalize()] if isinstance(value, bool) else [theirs, theirs.removesuffix(".0")]
        if str(value) not in spellings:
            summary = f"the stack runs with another value for the parameter {name!r}"
            fix = f"add -p {name}=VALUE, as `openstack stack show {running.name}` gives it"
            problems.error(plan.origin.at("parameters", name), summary, fix)


class _Finder:
    def __init__(self, plan: Plan, running: RunningStack) -> None:
        self._plan, self._running = plan, running
        real = running.resources
        self._ids = {one.id: real[path] for path, one in plan.resources.items() if path in real}
        """The real id for the expression of each."""

    def id_of(self, planned: Planned, path: Path | None) -> str | None:
        """As `terraform import` takes it."""
        own, kind, given = self._running.resources.get(path or ()), planned.kind, planned.arguments
        if kind == "networking_router_interface_v2":
            router, _, end = (own or "").partition(":")
            target = end.rpartition("=")[2]
            ports = self._ports_of(router)
            return _first_id(port for port in ports if target in (port["id"], *_subnets(port)))
        if kind == "compute_volume_attach_v2":
            return _joined(self._real(given["instance_id"]), own)
        if kind in _PARENTS:
            return _joined(self._real(given[_PARENTS[kind]]), own)
        if kind in _ROUTES and (parent := self._real(given[_ROUTES[kind]])):
            return f"{parent}-route-{given['destination_cidr']}-{given['next_hop']}"
        if kind == "networking_floatingip_associate_v2":
            port = self._real(given["port_id"])
            return _first_id(each for each in self._running.floating_ips if port and each["port_id"] == port)
        if kind == PORT and not path:
            return self._servers_port(planned)
        return self._rule(given) if kind == RULE and not path else own

    def lifetime(self, kind: str, id: str) -> Json:
        if kind in (SERVER, "compute_volume_attach_v2"):
            server = id.partition("/")[0]
            return {"while_server": server} if self._ports_of(server) else {}
        return {"while_port": id} if any(port["id"] == id for port in self._running.ports) else {}

    def _real(self, value: str | None) -> str | None:
        return self._ids.get(value or "") or (None if is_computed(value) else value)

    def _ports_of(self, device: str | None) -> list[Json]:
        return [port for port in self._running.ports if port["device_id"] == device]

    def _servers_port(self, planned: Planned) -> str | None:
        """One that Heat or Nova made for an entry of a server's `networks`."""
        for server in self._plan.all_made(SERVER):
            if {"port": planned.id} in server.arguments.get("network", ()):
                holder, network = self._ids.get(server.id), self._real(planned.arguments["network_id"])
                taken = set(self._ids.values())
                free = [port for port in self._ports_of(holder) if port["id"] not in taken]
                if len(ids := [port["id"] for port in free if network in (None, port["network_id"])]) == 1:
                    return self._ids.setdefault(planned.id, ids[0])
        return None

    def _rule(self, given: Json) -> str | None:
        group, remote = self._real(given["security_group_id"]), given.get("remote_group_id")
        wanted = Rule(**{key: given[key] for key in _RULE_FIELDS if key in given}).key()
        for record in self._running.rules:
            rule, peer = Rule(**{key: record[key] for key in _RULE_FIELDS}).key(), record["remote_group_id"]
            same_peer = bool(remote) == bool(peer) and self._real(remote) in (None, peer)
            if record["security_group_id"] == group and same_peer and rule == wanted:
                return str(record["id"])
        return None


def _subnets(port: Json) -> list[str]:
    return [each["subnet_id"] for each in port["fixed_ips"]]


def _joined(parent: str | None, own: str | None) -> str | None:
    return f"{parent}/{own}" if parent and own else None


def _first_id(records: Iterable[Json]) -> str | None:
    return next((record["id"] for record in records), None)
