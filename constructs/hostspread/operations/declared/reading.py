"""Reads a stack as `check` does, and turns that into plain values."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

from attrs import evolve

from hostspread.files import FilePath, read_json
from hostspread.findings import InputError, input_error, listed
from hostspread.model.catalog import Flavor, Image, Lookup, Volume
from hostspread.model.group import Group
from hostspread.model.intent import PREFIX
from hostspread.model.limits import LAST_PORT
from hostspread.model.server import Server
from hostspread.model.unknown import Unknown
from hostspread.operations.declared.report import (
    UNKNOWN,
    DeclaredRule,
    DeclaredServer,
    DeclaredStack,
    DeclaredVolume,
)
from hostspread.placement.reading import read_workload
from hostspread.projects.targets import Target, evaluated, in_memory
from hostspread.terraform.attributes import Text
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import PORT, SECURITY_GROUP, SECURITY_RULE, VOLUME
from hostspread.terraform.sources import Variables


def declared(stack: Target, *, variables: Mapping[str, str] | None = None) -> DeclaredStack:
    """A stack's servers, volumes and security rules, as `check` reads them. It needs no Terraform or cloud.

    Text that only an apply will know reads as `"(known after apply)"`, and such a number as `None`.

    Args:
        stack: A stack, an app that has only one, or the path of a stack's `cdk.tf.json`.
        variables: Terraform's `-var`. Left out, variables have their defaults.
    """
    if not (stacks := in_memory(stack)):
        path = Path(cast(FilePath, stack))
        file = path / "cdk.tf.json" if path.is_dir() else path
        stacks = {file.resolve().parent.name: read_json(file)}
    if len(stacks) > 1:
        raise input_error(None, f"the app has several stacks: {listed(list(stacks))}", "pass one of them")
    ((name, configuration),) = stacks.items()
    deployment = evaluated(name, configuration, Variables(dict(variables or {})), UNKNOWN)
    if deployment.unread:  # a test must not pass because a part was left out
        raise InputError(*(evolve(finding, severity="error") for finding in deployment.unread))
    return _read_stack(deployment)


def _read_stack(deployment: Deployment) -> DeclaredStack:
    workload, index = read_workload(deployment), Index(deployment)
    names = {one.address: _text(one.after.text("name")) for one in index.made(VOLUME)}
    servers = (_server(one, index, names) for one in workload.remaining)
    volumes = (_volume(one, names) for one in workload.volumes)
    rules = (_rule(one, index) for one in index.made(SECURITY_RULE))
    return DeclaredStack(
        name=deployment.name,
        servers=tuple(sorted(servers, key=lambda one: one.address)),
        volumes=tuple(sorted(volumes, key=lambda one: one.address)),
        rules=tuple(sorted(rules, key=lambda one: one.address)),
    )


def _server(server: Server, index: Index, volume_names: dict[str, str | None]) -> DeclaredServer:
    values, spec, group = index.at(server.address).after, server.spec, server.known_group
    ports = (index.owner(one.text("port"), PORT) for one in values.known_blocks("network"))
    groups = [_group_name(id, index) for port in ports if port for id in _items(port, "security_group_ids")]
    groups += map(_text, _items(index.at(server.address), "security_groups"))
    metadata = values.known_mapping("metadata").items()
    return DeclaredServer(
        address=server.address,
        name=_text(values.text("name")) or "",
        zone=_text(spec.zone),
        flavor=_name(spec.flavor),
        image=_name(spec.boot_image),
        pool=server.intent.pool if server.intent else None,
        quorum=server.intent.quorum if server.intent else None,
        group=_text(server.group.name if isinstance(server.group, Group) else server.group),
        policy=group.policy if group else None,
        security_groups=tuple(dict.fromkeys(filter(None, groups))),
        root_volume=_volume(spec.boot_volume, volume_names) if spec.boot_volume else None,
        data_volumes=tuple(_volume(one, volume_names) for one in spec.data_volumes),
        user_data=_text(values.text("user_data")),
        metadata={key: _text(one) or "" for key, one in metadata if not key.startswith(PREFIX)},
        tags=tuple(filter(None, map(_text, _items(index.at(server.address), "tags")))),
    )


def _volume(volume: Volume, names: dict[str, str | None]) -> DeclaredVolume:
    return DeclaredVolume(
        address=volume.address,
        name=names.get(volume.address),
        size_gb=None if isinstance(volume.size_gb, Unknown) else volume.size_gb,
        type=_text(volume.type),
        zone=_text(volume.zone),
    )


def _rule(rule: Resource, index: Index) -> DeclaredRule:
    values = rule.after
    first, last = values.number("port_range_min") or 1, values.number("port_range_max") or LAST_PORT
    return DeclaredRule(
        address=rule.address,
        group=_group_name(values.text("security_group_id"), index),
        direction=_text(values.text("direction")),
        ethertype=_text(values.text("ethertype")),
        protocol=_text(values.text("protocol")),
        ports=None if isinstance(first, Unknown) or isinstance(last, Unknown) else range(first, last + 1),
        peer=_group_name(values.text("remote_group_id"), index) or _text(values.text("remote_ip_prefix")),
    )


def _group_name(id: Text, index: Index) -> str | None:
    group = index.owner(id, SECURITY_GROUP)
    return _text(group.after.text("name") if group else id)


def _name(thing: Flavor | Image | Lookup | Unknown | None) -> str | None:
    if thing is None or isinstance(thing, Unknown):
        return _text(thing)
    return thing.name or thing.id


def _items(resource: Resource, key: str) -> list[Text]:
    """A list's entries, of which some may be unknown."""
    items = resource.after.get(key) or []
    return items if isinstance(items, list) else [items]


def _text(value: Text) -> str | None:
    return UNKNOWN if isinstance(value, Unknown) else value
