"""Seeded cases: a small valid configuration from `cases.yaml`, with one or two arguments changed."""

import json
import re
from pathlib import Path
from random import Random

import yaml
from attrs import frozen

TYPES = {
    "server": "compute_instance_v2",
    "group": "compute_servergroup_v2",
    "key": "compute_keypair_v2",
    "volume": "blockstorage_volume_v3",
    "attach": "compute_volume_attach_v2",
    "plug": "compute_interface_attach_v2",
    "router_route": "networking_router_route_v2",
    "members": "lb_members_v2",
    "network": "networking_network_v2",
    "subnet": "networking_subnet_v2",
    "subnet_route": "networking_subnet_route_v2",
    "port": "networking_port_v2",
    "router": "networking_router_v2",
    "interface": "networking_router_interface_v2",
    "floating": "networking_floatingip_v2",
    "firewall": "networking_secgroup_v2",
    "rule": "networking_secgroup_rule_v2",
    "balancer": "lb_loadbalancer_v2",
    "listener": "lb_listener_v2",
    "pool": "lb_pool_v2",
    "member": "lb_member_v2",
    "monitor": "lb_monitor_v2",
    "zone": "dns_zone_v2",
    "record": "dns_recordset_v2",
}
LOOKUPS = {"outside": "networking_network_v2", "image": "images_image_v2"}
# Pairs are drawn where a case takes the lab least time.
CHEAP = "key pair", "group", "network", "subnet", "IPv6 subnet", "port", "security group", "rule", "volume"

_TABLES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text("utf-8"))
_SHORT = re.compile(rf"(?<=[{{\"])({'|'.join(TYPES | LOOKUPS)})\.(\w+)(?=\.\w+}}|\")")


@frozen
class Case:
    number: int
    base: str
    changes: tuple[tuple[str, object], ...]

    def __str__(self):
        return f"{self.base}: {json.dumps(dict(self.changes), ensure_ascii=False)}"

    def resources(self):
        """By address, with the shared resources that they need."""
        own = {address: dict(body) for address, body in _TABLES["bases"][self.base].items()}
        for target, value in self.changes:
            address, _, key = target.partition(" ")
            own.setdefault(address, {}).update({key: value} if key else value)
        while needed := {match[0] for match in _SHORT.finditer(json.dumps(own))} - own.keys():
            own |= {address: _TABLES["shared"][address] for address in needed}
        return json.loads(self._filled(_SHORT.sub(self._address, json.dumps(own))))

    def _address(self, match):
        kind, name = match.groups()
        if kind in LOOKUPS:
            return f"data.openstack_{LOOKUPS[kind]}.{name}"
        return f"openstack_{TYPES[kind]}.{f'case{self.number}{name}' if name in 'xy' else name}"

    def _filled(self, text):
        high, low = divmod(self.number, 250)
        words = {
            "name": f"case{self.number}",
            "number": str(self.number),
            "net": f"{high}.{low}",
            "bytes": f"{high:02}:{low:02x}",
        }
        text = re.sub(r"@(\d+)", lambda match: "a" * int(match[1]), text)
        return re.sub(f"@({'|'.join(words)})", lambda match: words[match[1]], text)


def draw(count, seed=0):
    """Each base and each single change in a random order, and then pairs of changes."""
    random = Random(seed)
    options = {
        base: [(target, value) for target, values in targets.items() for value in values]
        for base, targets in _TABLES["changes"].items()
    }
    drawn = [(base, ()) for base in options]
    drawn += [(base, (change,)) for base, changes in options.items() for change in changes]
    random.shuffle(drawn)
    while len(drawn) < count:
        base = random.choice(CHEAP)
        pair = tuple(sorted(random.sample(options[base], 2), key=options[base].index))
        if pair[0][0] != pair[1][0] and (base, pair) not in drawn:
            drawn.append((base, pair))
    return [Case(number, *each) for number, each in enumerate(drawn[:count], 1001)]


def write(folder, cases):
    """One configuration that holds all of these cases."""
    provider = {"openstack": {"source": "terraform-provider-openstack/openstack"}}
    document = {"terraform": {"required_providers": provider}}
    for case in cases:
        for address, body in case.resources().items():
            *mode, kind, name = address.split(".")
            given = {key: value for key, value in body.items() if value is not None}
            document.setdefault("data" if mode else "resource", {}).setdefault(kind, {})[name] = given
    (folder / "main.tf.json").write_text(json.dumps(document, indent=1))
    return folder
