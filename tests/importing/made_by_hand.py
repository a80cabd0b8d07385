"""Projects that are made through the API, as the dashboard or a script would, from a seed."""

from random import Random

from tests.compute.samples import PUBLIC_KEY
from tests.support.waiting import wait_for

NAMES = ["db", "web server", "数据库", 'a"b\\c', "${var.x}", "class", "app", "7up", "%{if}", "stack"]
RULES = [
    {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22, "description": "for us"},
    {"protocol": "6", "port_range_min": 80, "port_range_max": 443, "remote_ip_prefix": "10.0.0.5/8"},
    {"protocol": "udp", "port_range_min": 1, "port_range_max": 65535, "remote_ip_prefix": "0.0.0.0/0"},
    {"protocol": "icmp"},
    {"protocol": "icmp", "port_range_min": 8, "remote_ip_prefix": "192.0.2.0/24"},
    {"protocol": "icmp", "ether_type": "IPv6"},
    {"protocol": "112", "remote_group_id": "own"},
    {"protocol": "tcp", "remote_group_id": "default"},
    {
        "protocol": "tcp",
        "port_range_min": 53,
        "port_range_max": 53,
        "direction": "egress",
        "remote_group_id": "own",
    },
]


class Hands:
    def __init__(self, project, seed=0):
        self.project, self.random = project, Random(seed)
        self.nova, self.neutron, self.cinder = (
            project.cloud.compute,
            project.cloud.network,
            project.cloud.block_storage,
        )
        self.image = project.cloud.image.find_image("linux").id
        self._subnets = 0

    def network(self, name, *, routed=False, **options):
        network, self._subnets = self.neutron.create_network(name=name), self._subnets + 1
        cidr = f"10.{self._subnets}.0.0/24"
        subnet = self.neutron.create_subnet(network_id=network.id, cidr=cidr, ip_version=4, **options)
        if routed:
            outside = {"network_id": self.neutron.find_network("public").id}
            router = self.neutron.create_router(name=name, external_gateway_info=outside)
            self.neutron.add_interface_to_router(router, subnet=subnet.id)
        return network

    def firewall(self, name, rules, *, egress=2):
        group = self.neutron.create_security_group(name=name, description="by hand")
        for rule in group.security_group_rules[egress:]:
            self.neutron.delete_security_group_rule(rule["id"])
        peers = {
            "own": group.id,
            "default": self.neutron.find_security_group("default", project_id=self.project.id).id,
        }
        for rule in rules:
            rule = rule | {key: peers[rule[key]] for key in rule.keys() & {"remote_group_id"}}
            self.neutron.create_security_group_rule(
                **{"security_group_id": group.id, "direction": "ingress"} | rule
            )
        return group

    def server(self, name, networks, *, from_volume=False, group=None, flavor="m1.small", **options):
        """Nova makes its ports, and a boot volume that goes with it."""
        root = {"uuid": self.image, "source_type": "image", "destination_type": "volume", "boot_index": 0}
        root |= {"volume_size": 2, "delete_on_termination": True}
        options |= {"block_device_mapping": [root]} if from_volume else {"image_id": self.image}
        options |= {"scheduler_hints": {"group": group.id}} if group else {}
        nics = [{"uuid": each.id} for each in networks]
        server = self.nova.create_server(
            name=name, flavor_id=self.nova.find_flavor(flavor).id, networks=nics, **options
        )
        self.settle(server, "ACTIVE")
        return server

    def settle(self, server, status):
        wait_for(
            lambda: (now := self.nova.get_server(server.id)).status == status and not now.task_state, status
        )

    def volume(self, server, name, **options):
        volume = self.cinder.create_volume(size=1, name=name, **options)
        wait_for(lambda: self.cinder.get_volume(volume.id).status == "available", "a volume")
        self.nova.create_volume_attachment(server, volume.id)
        wait_for(lambda: self.cinder.get_volume(volume.id).status == "in-use", "an attachment")
        return volume

    def floating_ip(self, server, network):
        (port,) = self.neutron.ports(device_id=server.id, network_id=network.id)
        self.neutron.create_ip(floating_network_id=self.neutron.find_network("public").id, port_id=port.id)

    def whole_project(self):
        dice, pick = self.random.random, self.random.choice
        front = self.network(pick(NAMES), routed=True, dns_nameservers=["192.0.2.53"])
        pools = [{"start": "10.2.0.50", "end": "10.2.0.99"}]
        back = self.network(
            f"{front.name} 2", is_dhcp_enabled=dice() < 0.5, allocation_pools=pools, gateway_ip=None
        )
        firewalls = [
            self.firewall(name, self.random.sample(RULES, 5), egress=pick([0, 1, 2, 2]))
            for name in ("one", "two")
        ]
        key = self.nova.create_keypair(name="my key", public_key=PUBLIC_KEY + "\n" * (dice() < 0.5))
        for stem in self.random.sample(NAMES, 3):
            group = (
                self.nova.create_server_group(name=stem, policy="soft-anti-affinity")
                if dice() < 0.5
                else None
            )
            pattern, networks = pick(["{}-{}", "{}{:02}", "{}"]), [front, back][: pick([1, 1, 2])]
            shape = {"from_volume": dice() < 0.4, "config_drive": dice() < 0.3, "group": group}
            shape |= {"key_name": key.name} if dice() < 0.6 else {}
            shape |= {"security_groups": [{"name": pick(firewalls).id}]} if dice() < 0.7 else {}
            has_data, floats = dice() < 0.5, dice() < 0.4
            for number in self.random.sample(range(1, 5), pick([1, 2, 3])):
                metadata = {"role": stem, "db_password": "hunter2"} if dice() < 0.3 else {"role": stem}
                zone = pick(["az1", "az2", "az3"])
                server = self.server(
                    pattern.format(stem, number), networks, availability_zone=zone, metadata=metadata, **shape
                )
                if has_data:
                    self.volume(server, pick([None, f"disk {number}", "data"]), description="precious")
                if floats and dice() < 0.7:
                    self.floating_ip(server, front)
                if dice() < 0.25:
                    self.nova.stop_server(server)
                    self.settle(server, "SHUTOFF")
