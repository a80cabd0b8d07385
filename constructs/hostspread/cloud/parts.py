"""Ports and volumes: the parts of a server that outlive it."""

from urllib.parse import quote

from attrs import frozen

from hostspread.cloud.api import Api

_PORT_FIELDS = ["id", "name", "description", "device_id", "device_owner", "project_id", "tags", "fixed_ips"]


@frozen(kw_only=True)
class Part:
    id: str
    name: str
    project_id: str = ""


@frozen(kw_only=True)
class Port(Part):
    server_id: str = ""
    """Empty if nothing holds it."""
    owner: str = ""
    description: str = ""
    tags: frozenset[str] = frozenset()
    addresses: tuple[tuple[str, str], ...] = ()
    """Each is a subnet's id, and an address in it."""


def read_ports(api: Api, project_id: str | None) -> list[Port]:
    """Those that a server has or could have. With no project, all that the credentials see."""
    return [
        Port(
            id=port["id"],
            name=port["name"],
            project_id=port["project_id"],
            server_id=port["device_id"],
            owner=port["device_owner"],
            description=port.get("description") or "",
            tags=frozenset(port.get("tags") or ()),
            addresses=tuple((each["subnet_id"], each["ip_address"]) for each in port["fixed_ips"]),
        )
        for port in api.items("network", "/ports", "ports", fields=_PORT_FIELDS, project_id=project_id)
        if port["device_owner"].partition(":")[0] in ("", "compute")
    ]


def set_tag(api: Api, port: Port, tag: str, *, present: bool) -> None:
    api.send("network", "PUT" if present else "DELETE", f"/ports/{port.id}/tags/{quote(tag)}")


def set_holder(api: Api, port: Port, *, held: bool) -> None:
    """Nova deletes the ports that it made along with their server, but finds them by its id alone."""
    holder = {"device_id": port.server_id if held else "", "device_owner": port.owner if held else ""}
    api.send("network", "PUT", f"/ports/{port.id}", {"port": holder})


def read_volumes(api: Api, *, everyone: bool) -> list[Part]:
    """Only the longer list names the project."""
    path, query = ("/volumes/detail", {"all_tenants": True}) if everyone else ("/volumes", {})
    return [
        Part(id=each["id"], name=each["name"] or "", project_id=each.get("os-vol-tenant-attr:tenant_id", ""))
        for each in api.items("block_storage", path, "volumes", **query)
    ]


def keep_volume(api: Api, server_id: str, volume_id: str) -> None:
    """Switch off `delete_on_termination`, which Nova allows from microversion 2.85."""
    body = {"volumeAttachment": {"volumeId": volume_id, "delete_on_termination": False}}
    path = f"/servers/{server_id}/os-volume_attachments/{volume_id}"
    api.up_to("compute", (2, 85)).send("compute", "PUT", path, body)
