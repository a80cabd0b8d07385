"""Finds, for each resource that a template comes to, the one that a running stack has made of it."""

from collections.abc import Callable, Iterable

from hostspread.files import Problems
from hostspread.formats.heat.language.computed import is_computed
from hostspread.formats.heat.plan import RULE, SERVER, Path, Plan, Planned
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
    "blockstorage_volume_v3": ("scheduler_hints",),
    "compute_volume_attach_v2": ("multiattach", "device"),
    "compute_keypair_v2": ("public_key",),
    "networking_subnet_v2": ("prefix_length",),
    "lb_pool_v2": ("listener_id", "loadbalancer_id"),
}
_PARENTS = {"lb_member_v2": "pool_id", "lb_l7rule_v2": "l7policy_id"}
_ROUTES = {"networking_router_route_v2": "router_id", "networking_subnet_route_v2": "subnet_id"}


def adoptions(plan: Plan, running: RunningStack, problems: Problems, stack_name: str) -> dict[str, Adoption]:
    """By address. Whatever Terraform would have to create is an error."""
    _compare_parameters(plan, running, problems)
    finder, found = _Finder(plan, running), {}
    paths = {planned: path for path, planned in plan.resources.items()}
    for planned in (each for each in plan.in_order if isinstance(each, Planned) and not each.data):
        if planned.kind == "random_password":
            summary = "Terraform would make another secret than the one that Heat made"
            problems.error(
                planned.origin, summary, "turn it into a hidden parameter, and give that Heat's value"
            )
        elif planned.kind != "terraform_data" and (id := finder.id_of(planned, paths.get(planned))):
            ignore = _IGNORED.get(planned.kind, ()) + tuple({"value_specs"} & planned.arguments.keys())
            # Heat ends a name that it chooses with random letters.
            chosen = paths.get(planned) and planned.arguments.get("name") == "-".join(
                [stack_name, *paths[planned]]
            )
            ignore += ("name",) * bool(
                chosen or (planned.kind == "networking_port_v2" and planned not in paths)
            )
            address = f"openstack_{planned.kind.removeprefix('openstack_')}.{label_for(planned.label)}"
            found[address] = Adoption(id=id, ignore=ignore, **finder.lifetime(planned, id))
        elif planned.kind != "terraform_data":
            summary = (
                f"the stack {running.name} has no {planned.kind} for {planned.label}, so Terraform would "
                f"create one"
            )
            problems.error(
                planned.origin, summary, "give the template and the parameters that the stack runs with"
            )
    used = {part for each in found.values() for part in each.id.split("/")}
    for path, id in running.resources.items():
        if path not in plan.resources and id not in used and not _is_converted(path, plan):
            summary = (
                f"the stack has {'/'.join(path)}, which the template lacks; Terraform will not manage it"
            )
            problems.warn(
                plan.origin, summary, "give the template that the stack runs with", rule="not-imported"
            )
    return found


def _is_converted(path: Path, plan: Plan) -> bool:
    """A group's member that is no template has its group's definition."""
    return path in plan.converted or (
        path[:-1] in plan.converted
        and not any(each[:-1] == path[:-1] for each in (*plan.converted, *plan.resources))
    )


def _compare_parameters(plan: Plan, running: RunningStack, problems: Problems) -> None:
    """With another image or flavor, the first plan would rebuild or resize every server."""
    for name, value in plan.parameters.items():
        theirs = running.parameters.get(name)
        if theirs is not None and isinstance(value, str | int | float) and not is_computed(value):
            same = (
                str(value).lower() == theirs.lower()
                if isinstance(value, bool)
                else str(value) in (theirs, theirs.removesuffix(".0"))
            )
            if not same:
                summary = f"the stack runs with another value for the parameter {name!r}"
                fix = f"add -p {name}=VALUE, as `openstack stack show {running.name}` gives it"
                problems.error(plan.origin.at("parameters", name), summary, fix)


class _Finder:
    def __init__(self, plan: Plan, running: RunningStack) -> None:
        self._plan, self._running = plan, running
        self._ids = {
            one.id: running.resources[path]
            for path, one in plan.resources.items()
            if path in running.resources
        }
        """The real id for the expression of each."""

    def id_of(self, planned: Planned, path: Path | None) -> str | None:
        """As `terraform import` takes it."""
        own, kind, given = self._running.resources.get(path or ()), planned.kind, planned.arguments
        if kind == "networking_router_interface_v2":
            router, _, end = (own or "").partition(":")
            target = end.rpartition("=")[2]
            return self._port(
                lambda port: port["device_id"] == router and target in (port["id"], *_subnets(port))
            )
        if kind == "compute_volume_attach_v2":
            return _joined(self._real(given["instance_id"]), own)
        if kind in _PARENTS:
            return _joined(self._real(given[_PARENTS[kind]]), own)
        if kind in _ROUTES and (parent := self._real(given[_ROUTES[kind]])):
            return f"{parent}-route-{given['destination_cidr']}-{given['next_hop']}"
        if kind == "networking_floatingip_associate_v2":
            port = self._real(given["port_id"])
            return _first(
                each["id"] for each in self._running.floating_ips if port and each["port_id"] == port
            )
        if kind == "networking_port_v2" and not path:
            return self._servers_port(planned)
        return self._rule(given) if kind == RULE and not path else own

    def lifetime(self, planned: Planned, id: str) -> Json:
        if planned.kind in (SERVER, "compute_volume_attach_v2"):
            server = id.partition("/")[0]
            return {"while_server": server} if self._port(lambda port: port["device_id"] == server) else {}
        return {"while_port": id} if self._port(lambda port: port["id"] == id) else {}

    def _real(self, value: object) -> str | None:
        return (
            self._ids.get(value) or (None if is_computed(value) else value)
            if isinstance(value, str)
            else None
        )

    def _port(self, test: Callable[[Json], bool]) -> str | None:
        return _first(port["id"] for port in self._running.ports if test(port))

    def _servers_port(self, planned: Planned) -> str | None:
        """One that Heat or Nova made for an entry of a server's `networks`."""
        for server in self._plan.all_made(SERVER):
            if {"port": planned.id} in server.arguments.get("network", ()):
                holder, network = self._ids.get(server.id), self._real(planned.arguments["network_id"])
                taken = set(self._ids.values())
                free = [p for p in self._running.ports if p["device_id"] == holder and p["id"] not in taken]
                if len(ids := [p["id"] for p in free if network in (None, p["network_id"])]) == 1:
                    return self._ids.setdefault(planned.id, ids[0])
        return None

    def _rule(self, given: Json) -> str | None:
        remote = given.get("remote_group_id")
        wanted = Rule(**{key: given[key] for key in _RULE_FIELDS if key in given}).key()
        for record in self._running.rules:
            rule = Rule(**{key: record[key] for key in _RULE_FIELDS}).key()
            same_peer = bool(remote) == bool(record["remote_group_id"]) and self._real(remote) in (
                None,
                record["remote_group_id"],
            )
            if (
                record["security_group_id"] == self._real(given["security_group_id"])
                and same_peer
                and rule == wanted
            ):
                return str(record["id"])
        return None


def _subnets(port: Json) -> list[str]:
    return [each["subnet_id"] for each in port["fixed_ips"]]


def _joined(parent: str | None, own: str | None) -> str | None:
    return f"{parent}/{own}" if parent and own else None


def _first(ids: Iterable[str]) -> str | None:
    return next(iter(ids), None)
