"""A listing as an Ansible inventory, an SSH configuration, or JSON."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable

import yaml
from attrs import asdict

from hostspread.access.listing import Host, Listing
from hostspread.access.names import plain
from hostspread.access.ssh import host_blocks
from hostspread.findings import input_error


def check_user(user: str | None) -> None:
    if user is not None and not re.fullmatch(r"\w[\w.@-]*", user, re.ASCII):
        raise input_error("--user", f"{user!r} cannot be a login name", "use letters, digits and . _ @ -")


def as_ansible(listing: Listing, user: str | None) -> str:
    hosts = {host.server.id: host for host in listing.hosts if host.route}
    holders = Counter(map(_address, listing.all_hosts.values()))

    def variables(host: Host) -> dict[str, object]:
        server, bastion = host.server, listing.bastion_of(host)
        found = {
            "ansible_host": _address(host),
            "ansible_user": user,
            "ansible_ssh_common_args": bastion and _jump_options(host, bastion, user),
            # Ansible shares a connection by address, and would run one server's tasks on the other.
            "ansible_control_path": holders[_address(host)] > 1 and f"%(directory)s/{plain(server.id)}",
            "openstack_id": server.id,
            "openstack_name": server.name,
            "openstack_status": server.live.shown_status,
            "openstack_zone": server.live.zone,
            "openstack_fixed_ips": list(server.live.fixed_ips),
        }
        return {key: value for key, value in found.items() if value}

    groups = {
        name: {"hosts": members}
        for name, servers in listing.groups.items()
        if (members := {hosts[server.id].alias: None for server in servers if server.id in hosts})
    }
    inventory = {
        "all": {"hosts": {host.alias: variables(host) for host in hosts.values()}, "children": groups}
    }
    return _header(listing) + yaml.dump(inventory, Dumper=_AnsibleDumper, sort_keys=False, width=1000)


def as_ssh(listing: Listing, user: str | None) -> str:
    def options(host: Host) -> dict[str, str | None]:
        return {"User": user, "HostKeyAlias": plain(host.server.id) if listing.bastion_of(host) else None}

    return "\n".join([_header(listing), *host_blocks(listing, options)])


def as_json(listing: Listing, _user: str | None) -> str:
    pools = defaultdict(list)
    for pool in listing.pools:
        for member in pool.members:
            pools[member.id].append(pool.name)
    servers = [
        {
            "id": host.server.id,
            "name": host.server.name,
            "alias": host.alias,
            "status": host.server.live.shown_status,
            "up": host.server.live.up,
            "stack": host.server.stack,
            "pools": pools[host.server.id],
            "zone": host.server.live.zone,
            "fixed_ips": host.server.live.fixed_ips,
            "floating_ips": host.server.live.floating_ips,
            "address": _address(host),
            "bastion": (bastion := listing.bastion_of(host))
            and {"id": bastion.server.id, "alias": bastion.alias, "address": _address(bastion)},
        }
        for host in listing.hosts
    ]
    place = {"project": listing.place.project, "region": listing.place.region}
    findings = list(map(asdict, listing.findings))
    return json.dumps(place | {"servers": servers, "findings": findings}, indent=2) + "\n"


WRITERS: dict[str, Callable[[Listing, str | None], str]] = {
    "ansible": as_ansible,
    "ssh": as_ssh,
    "json": as_json,
}


def _header(listing: Listing) -> str:
    place = "".join(filter(str.isprintable, str(listing.place)))  # a line break would end the comment
    advice = "Write it again when servers are added or replaced."
    return f"# Written by `hostspread servers` for {place}.\n# {advice}\n"


def _address(host: Host) -> str | None:
    return str(host.route.address) if host.route else None


def _jump_options(host: Host, bastion: Host, user: str | None) -> str:
    """Private addresses repeat, and a replaced server keeps its own, so host keys are filed by id."""
    address = str(_address(bastion))
    jump = "@".join(filter(None, [user, f"[{address}]" if ":" in address else address]))
    return f"-o ProxyJump={jump} -o HostKeyAlias={plain(host.server.id)}"


class _AnsibleDumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Ansible evaluates Jinja in any text but `!unsafe`. That tag would turn "1" into a number."""
        is_template = "{" in text or "#jinja2" in text
        return self.represent_scalar("!unsafe", text, style='"') if is_template else self.represent_str(text)


_AnsibleDumper.add_representer(str, _AnsibleDumper.represent_text)
