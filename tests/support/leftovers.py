"""Finds and deletes what a project holds, given an administrator's connection to that project."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from openstack.exceptions import HttpException
from openstack.orchestration.v1.stack import Stack

from tests.lab.layout import Lab
from tests.support.waiting import wait_for


class Kind(NamedTuple):
    name: str
    find: Callable[[], Iterable[Any]]
    delete: Callable[[Any], object]


def kinds(cloud: Any, lab: Lab) -> Iterator[Kind]:
    """Every kind of resource that a project can own, in an order in which they can be deleted."""
    project, compute, network = cloud.current_project_id, cloud.compute, cloud.network
    nova_options = lab.topology.get("config", {}).get("nova", {}).get("DEFAULT", {})
    soft_delete = bool(nova_options.get("reclaim_instance_interval"))

    def own(listing: Callable[..., Iterable[Any]]) -> Callable[[], Iterable[Any]]:
        return partial(listing, project_id=project)

    def delete_port(port: Any) -> None:
        if port.device_owner.startswith("network:router_interface"):
            network.update_router(port.device_id, routes=[])
            network.remove_interface_from_router(port.device_id, port=port.id)
        else:
            network.delete_port(port)

    def servers() -> list[Any]:
        found = list(compute.servers(details=False))
        if soft_delete:  # such a server is hidden, but keeps its host, ports and volumes
            deleted = compute.servers(deleted_only=True)
            found += [server for server in deleted if server.status == "SOFT_DELETED"]
        return found

    def security_groups() -> list[Any]:
        return [group for group in network.security_groups(project_id=project) if group.name != "default"]

    def stacks() -> list[Any]:
        """Heat shows an administrator every project's, unless asked for one."""
        listed = cloud.orchestration.get("/stacks", params={"tenant": project}, raise_exc=True).json()
        return [Stack.existing(**stack) for stack in listed["stacks"]]

    def delete_stack(stack: Any) -> None:
        if stack.status != "DELETE_IN_PROGRESS":  # asking again would start it over
            cloud.orchestration.delete_stack(stack)

    if "heat" in lab.ports:
        yield Kind("stack", stacks, delete_stack)
    if "octavia" in lab.ports:
        delete_balancer = partial(cloud.load_balancer.delete_load_balancer, cascade=True)
        yield Kind("load balancer", own(cloud.load_balancer.load_balancers), delete_balancer)
    if lab.ready("designate").exists():  # asking would start it
        yield Kind("DNS zone", cloud.dns.zones, cloud.dns.delete_zone)
    yield Kind("server", servers, partial(compute.delete_server, force=soft_delete))
    yield Kind("server group", compute.server_groups, compute.delete_server_group)
    yield Kind("key pair", compute.keypairs, compute.delete_keypair)
    if "cinder" in lab.ports:
        storage = cloud.block_storage
        yield Kind("backup", storage.backups, storage.delete_backup)
        yield Kind("volume", storage.volumes, partial(storage.delete_volume, cascade=True))
    yield Kind("image", partial(cloud.image.images, owner=project), cloud.image.delete_image)
    yield Kind("floating IP", own(network.ips), network.delete_ip)
    yield Kind("trunk", own(network.trunks), network.delete_trunk)
    yield Kind("port", own(network.ports), delete_port)
    yield Kind("router", own(network.routers), network.delete_router)
    yield Kind("subnet", own(network.subnets), network.delete_subnet)
    yield Kind("network", own(network.networks), network.delete_network)
    yield Kind("security group", security_groups, network.delete_security_group)


def describe(cloud: Any, lab: Lab) -> list[str]:
    return [f"{kind.name} {found.name or found.id}" for kind in kinds(cloud, lab) for found in kind.find()]


def describe_key_pairs(cloud: Any) -> list[str]:
    """Key pairs belong to a user and not to a project, so each user lists their own."""
    return [f"key pair {found.name}" for found in cloud.compute.keypairs()]


def delete(cloud: Any, lab: Lab) -> None:
    for kind in kinds(cloud, lab):
        wait_for(partial(delete_all, kind), f"every {kind.name} to be deleted")


def delete_all(kind: Kind) -> bool:
    """Ask for each to be deleted, and say whether none was left."""
    found = list(kind.find())
    for resource in found:
        with suppress(HttpException):  # busy, or already going: the next round asks again
            kind.delete(resource)
    return not found
