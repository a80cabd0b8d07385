"""What the constructs' arguments become in a real cloud."""

import base64
import functools
import http.server
import threading

import pytest

from hostspread import (
    Image,
    Instance,
    KeyPair,
    Network,
    Port,
    Router,
    SecurityGroup,
    ServerPool,
    Subnet,
    Volume,
    all_traffic,
    protocol,
    tcp,
    udp,
)
from tests.compute.samples import PUBLIC_KEY
from tests.support.stacks import synthesize

SCRIPT = '#!/bin/sh\r\necho "${HOME:-x} %{ if } $${a} \\n"\rcafé 日本 $'


def user_data_of(project, name):
    return base64.b64decode(project.admin.compute.get_server(project.servers()[name].id).user_data)


def addresses(port):
    return [fixed["ip_address"] for fixed in port.fixed_ips]


@pytest.fixture
def image_url(tmp_path):
    (tmp_path / "disk.raw").write_bytes(bytes(1024))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/disk.raw"
        server.shutdown()


def test_every_argument_reaches_the_cloud_and_stays_settled(project, tmp_path, image_url):
    def build(stack):
        router = Router(stack, "router", external_network="public")
        network = Network(stack, "net", mtu=1400)
        private = Subnet(
            stack,
            "private",
            network=network,
            cidr="192.168.0.0/24",
            router=router,
            dns_nameservers=["192.0.2.53"],
            allocation_pools=[("192.168.0.100", "192.168.0.200")],
        )
        # Its addresses sort before the IPv4 ones.
        Subnet(stack, "v6", network=network, cidr="100::/64", router=router, ipv6_mode="slaac")
        storage = Subnet(stack, "storage", network=Network(stack, "san"), cidr="10.9.0.0/24", gateway=False)
        image = Image(
            stack, "image", url=image_url, disk_format="raw", os_type="linux", properties={"a": "b"}
        )
        image.resource.image_cache_path = str(tmp_path / "cache")
        closed = SecurityGroup(stack, "closed", restrict_egress=True)
        server = Instance(
            stack,
            "full",
            name="full ${name}",
            subnet=private,
            flavor="m1.small",
            image=image,
            zone="az2",
            key_pair=KeyPair(stack, "key", public_key=PUBLIC_KEY + "\r\n"),
            user_data=SCRIPT,
            metadata={"a.b": "${not} %{evaluated}"},
            tags=["${tag}"],
            config_drive=True,
            address="192.168.0.10",
            allowed_address_pairs=["192.168.0.250", "10.200.0.0/16"],
            extra_ports={"san": Port(subnet=storage, address="10.9.0.7", secured=False)},
            floating_ip=True,
            security_groups=[closed],
        )
        etcd = ServerPool(
            stack,
            "etcd",
            subnet=private,
            flavor="m1.small",
            image="linux",
            count=3,
            founders=["etcd-0", "etcd-1"],
            user_data=lambda member: (
                f"{member.name} ${{x}}$" + ",".join(one.address for one in member.founders)
            ),
        )
        for name, data in {"base64": "true", "accent": "cafe\u0301", "binary": b"\x1f\x8b\xff"}.items():
            Instance(
                stack, name, subnet=network, flavor="m1.small", image="linux", user_data=data, secured=False
            )
        for _ in range(2):
            etcd.allow_from(server, tcp(2379, 2380))
            etcd.allow_from(etcd, protocol("icmp"))
            etcd.allow_from("0.0.0.0/0", udp(range(1, 65536)))
            etcd.allow_from("0.0.0.0/0", protocol(17))
            etcd.allow_to("::/0", all_traffic())
        closed.allow_to("192.0.2.53/32", udp(53))

    terraform = project.terraform(synthesize(tmp_path, build).folder)
    terraform.apply()
    terraform.assert_plans_empty()

    neutron, server = project.cloud.network, project.servers()["full ${name}"]
    ports = {port.name: port for port in neutron.ports()}
    assert user_data_of(project, server.name) == SCRIPT.encode()
    assert user_data_of(project, "test-base64") == b"true"
    assert user_data_of(project, "test-accent") == "cafe\u0301".encode()
    assert user_data_of(project, "test-binary") == b"\x1f\x8b\xff"
    peers = ",".join(max(addresses(ports[f"test-etcd-{n}"])) for n in (0, 1))
    assert peers.count("192.168.0.1") == 2
    assert user_data_of(project, "test-etcd-2") == f"etcd-2 ${{x}}${peers}".encode()

    assert server.metadata == {"a.b": "${not} %{evaluated}", "hostspread:stack": "test"}
    assert (server.tags, server.key_name, server.availability_zone) == (["${tag}"], "test-key", "az2")
    assert server.has_config_drive and server.image.id == project.cloud.image.find_image("test-image").id
    main = ports["full ${name}"]
    assert "192.168.0.10" in addresses(main) and addresses(ports["full ${name}-san"]) == ["10.9.0.7"]
    assert {pair["ip_address"] for pair in main.allowed_address_pairs} == {"192.168.0.250", "10.200.0.0/16"}
    assert [floating.port_id for floating in neutron.ips()] == [main.id]
    assert neutron.find_subnet("test-storage").gateway_ip is None
    assert neutron.find_subnet("test-private").dns_nameservers == ["192.0.2.53"]

    def rules(group_ids, direction):
        found = [rule for id in group_ids for rule in neutron.security_group_rules(security_group_id=id)]
        return sorted(
            (str(rule.protocol), rule.port_range_min) for rule in found if rule.direction == direction
        )

    assert rules(main.security_group_ids, "ingress") == []
    assert rules(main.security_group_ids, "egress") == [("tcp", 2379), ("tcp", 2379), ("udp", 53)]
    assert rules(ports["test-etcd-0"].security_group_ids, "ingress") == [
        ("icmp", None), ("ipv6-icmp", None), ("tcp", 2379), ("tcp", 2379), ("udp", None)
    ]  # fmt: skip
    terraform.destroy()
    assert project.leftovers() == []


def test_existing_things_stand_in_by_name_and_by_id(project, tmp_path):
    neutron, nova = project.cloud.network, project.cloud.compute
    network = neutron.create_network(name="old-net")
    subnet = neutron.create_subnet(name="old-subnet", network_id=network.id, cidr="10.1.0.0/24", ip_version=4)
    public = neutron.find_network("public")
    router = neutron.create_router(name="old-router", external_gateway_info={"network_id": public.id})
    firewall = neutron.create_security_group(name="old-firewall")
    group = nova.create_server_group(name="old-group", policy="anti-affinity")
    nova.create_keypair(name="old-key", public_key=PUBLIC_KEY)
    image, flavor = project.cloud.image.find_image("linux"), nova.find_flavor("m1.small")

    def build(stack):
        for number, key in enumerate(["name", "id"], 2):
            given = {"flavor": flavor[key], "image": image[key], "key_pair": "old-key"}
            given |= {"security_groups": [firewall[key]], "server_group": group[key]}
            added = Subnet(
                stack, f"added-{key}", network=network[key], cidr=f"10.{number}.0.0/24", router=router[key]
            )
            Instance(stack, f"old-{key}", subnet=subnet[key], **given)
            Instance(
                stack,
                f"new-{key}",
                subnet=added,
                floating_ip=public[key],
                root_volume=Volume(size_gb=1),
                **given,
            )

    terraform = project.terraform(synthesize(tmp_path, build).folder)
    terraform.apply()
    terraform.assert_plans_empty()

    servers = project.servers().values()
    assert sorted(nova.get_server_group(group).member_ids) == sorted(server.id for server in servers)
    assert len({server.host_id for server in servers}) == 4
    ports = {port.name: port for port in neutron.ports() if port.name.startswith("test-")}
    assert {name: addresses(port)[0][:4] for name, port in ports.items()} == {
        "test-old-name": "10.1", "test-old-id": "10.1", "test-new-name": "10.2", "test-new-id": "10.3"
    }  # fmt: skip
    assert all(port.security_group_ids == [firewall.id] for port in ports.values())
    assert len(list(neutron.ips())) == 2
