"""Each fault is refused at the call, with the construct, the value and the way out."""

import pytest
from constructs import Construct

from hostspread import (
    Flavor,
    HostAggregate,
    Image,
    InputError,
    Instance,
    KeyPair,
    LoadBalancer,
    Network,
    OpenStackStack,
    Router,
    SecurityGroup,
    ServerGroup,
    Subnet,
    Volume,
    moved,
    protocol,
    tcp,
)
from tests.compute import scene
from tests.support.bindings import bindings


class Scene(scene.Scene):
    def __init__(self):
        super().__init__(region="RegionOne")

    def group(self, policy="anti-affinity", **arguments):
        return ServerGroup(self.stack, "g", policy=policy, **arguments)

    def subnet(self, **arguments):
        return Subnet(
            self.stack, "s", **{"network": Network(self.stack, "n"), "cidr": "10.1.0.0/24"} | arguments
        )

    def aggregate(self, id, **arguments):
        return HostAggregate(self.stack, id, hosts=["h1"], **arguments)

    def flavor(self, **tags):
        return Flavor(self.stack, "f", vcpus=1, ram_mib=1, disk_gb=1, host_tags=tags)


def raw_server(scene, id):
    return bindings("compute_instance_v2").ComputeInstanceV2(scene.stack, id, name=id)


CASES = [
    (lambda s: s.group("antiaffinity"), "prod/g", "'antiaffinity'", "did you mean 'anti-affinity'"),
    (lambda s: s.group("affinity", max_server_per_host=2), "prod/g", "takes no cap", "'anti-affinity'"),
    (lambda s: s.group(max_server_per_host=0), "max_server_per_host is 0", "1 or more"),
    (
        lambda s: s.pool(server_group=s.group("affinity"), zones=["a", "b"]),
        "prod/db",
        "a and b",
        "soft-affinity",
    ),
    (lambda s: s.server(server_group=s.group(region="RegionTwo")), "prod/x", "RegionTwo", "RegionOne"),
    (lambda s: s.server(server_group=Network(s.stack, "n")), "server group is of type Network"),
    (lambda s: s.subnet(cidr="10.0.0/24"), "prod/s", "'10.0.0/24' is not a CIDR"),
    (lambda s: s.subnet(cidr="10.0.0.5/24"), '"10.0.0.0/24"'),
    (lambda s: s.subnet(cidr="10.0.0.0/32"), "DHCP"),
    (lambda s: s.subnet(network=Router(s.stack, "r")), "network is of type Router"),
    (lambda s: s.subnet(network=s.stack.node.find_child("net"), cidr="10.0.0.0/16"), "overlaps 10.0.0.0/24"),
    (lambda s: s.subnet(allocation_pools=[("10.1.0.5", "10.2.0.5")]), "10.2.0.5", "10.1.0.1 to 10.1.0.254"),
    (lambda s: s.subnet(allocation_pools=[("10.1.0.1", "10.1.0.9")]), "overlaps", "the gateway"),
    (lambda s: s.subnet(allocation_pools=[("10.1.0.9", "10.1.0.5")]), "backwards"),
    (lambda s: s.subnet(gateway=False, router=Router(s.stack, "r")), "no gateway"),
    (lambda s: s.subnet(dns_nameservers="8.8.8.8"), "dns_nameservers=['8.8.8.8']"),
    (lambda s: s.subnet(ipv6_mode="slaac"), "IPv6 /64"),
    (lambda s: s.server(address="10.0.1.5"), "prod/x", "10.0.1.5", "10.0.0.0/24"),
    (lambda s: s.server(address="::1"), "::1", "10.0.0.0/24"),
    (lambda s: s.server(address="10.0.0.1"), "the gateway"),
    (lambda s: s.pool(address="10.0.0.5"), "already that of prod-db-0"),
    (lambda s: s.server(subnet=s.subnet(), floating_ip=True), "no route out", "router=Router("),
    (
        lambda s: s.server(subnet=s.subnet(router=Router(s.stack, "r")), floating_ip=True),
        "no external_network",
    ),
    (lambda s: s.server(subnet="old", floating_ip=True), 'floating_ip="public"'),
    (lambda s: s.server(subnet=s.subnet(cidr="fd00::/64"), floating_ip=True), "IPv6"),
    (lambda s: s.server().floating_ip, "no floating IP", "set floating_ip"),
    (lambda s: [s.server(), s.server()], "two constructs", "'x'"),
    (lambda s: [s.server("a.b"), s.server("a_b")], "prod/a_b", "prod/a.b", "id-collision"),
    (lambda s: [s.pool(server_group=s.group()), s.server("db-0")], "compute_instance_v2.db-0"),
    (
        lambda s: [raw_server(s, "db-0"), s.pool(server_group=s.group()), s.synth()],
        "compute_instance_v2.db-0",
    ),
    (lambda s: [s.server("a_b"), Instance(Construct(s.stack, "a"), "b", **s.common)], "prod/a/b"),
    (lambda s: Network(s.stack.node.root, "n"), "App", "not inside a stack"),
    (lambda s: OpenStackStack(s.stack.node.root, "my stack"), "'my stack'"),
    (lambda s: s.server(user_data="é" * 24575), "49,150 bytes", "49,149", "gzip"),
    (lambda s: s.server(metadata={"k": "v" * 256}), "'k'", "256", "255"),
    (lambda s: s.server(metadata={"k" * 256: "v"}), "256", "255"),
    (lambda s: s.server(metadata={"a/b": "v"}), "'a/b'"),
    (lambda s: s.server(metadata={"port": 80}), "metadata['port']", "int"),
    (lambda s: s.server(metadata={"hostspread:pool": "v"}), "reserved"),
    (lambda s: s.server(tags=["a,b"]), "'a,b'"),
    (lambda s: s.server(tags=["t" * 61]), "61", "60"),
    (lambda s: s.server(tags=[str(n) for n in range(51)]), "51 tags", "50"),
    (lambda s: s.server(name="n" * 256), "256", "255"),
    (lambda s: s.server(flavor=None), "flavor is None"),
    (lambda s: s.pool(count=-1), "count is -1"),
    (lambda s: s.pool(count="3"), "count is '3'", "whole number"),
    (lambda s: s.pool(count=10**9), "100,000"),
    (lambda s: s.pool(zones="az1"), "zones=['az1']"),
    (lambda s: s.pool(retired=["web-1"]), "'web-1'", "db-0"),
    (lambda s: s.pool(quorum=4), "quorum is 4", "count is 3"),
    (lambda s: s.pool(user_data=lambda member: member.id), "db-0", "no server yet"),
    (
        lambda s: s.pool(zones=["a", "b"], root_volume=Volume(size_gb=1, type={"a": "ssd"})),
        "type",
        "zone b",
        "db-1",
    ),
    (lambda s: s.pool(data_volumes={"d": Volume(size_gb=1, storage_zone={"a": "s"})}), "db-0 has none"),
    (lambda s: s.pool(data_volumes={"d": 10}), "data_volumes['d']", "Volume"),
    (lambda s: s.server(secured=False).allow_from("10.0.0.0/8", tcp(1)), "secured"),
    (lambda s: s.server(secured=False, restrict_egress=True), "restrict_egress", "drop secured=False"),
    (lambda s: s.server(secured=False, security_groups=["ssh"]), "security_groups would do nothing"),
    (
        lambda s: s.server(restrict_egress=True, security_groups=[SecurityGroup(s.stack, "ssh")]),
        "prod/ssh lets everything out",
    ),
    (lambda s: s.server(data_volumes={"d": Volume(size_gb=1, protected="no")}), "protected", "True or False"),
    (lambda s: LoadBalancer(s.stack, "lb", pool=s.pool(), port=80, floating_ip=["a", "b"]), "floating_ip is"),
    (lambda s: OpenStackStack(s.stack.node.root, "b", terraform_cloud="acme"), "TerraformCloud(organization"),
    (lambda s: s.pool().members["db1"], "prod/db", "no member 'db1'", "did you mean 'db-1'"),
    (lambda s: s.server().allow_from("10.0.0.7", tcp(22)), "prod/x", '"10.0.0.7/32"'),
    (lambda s: s.server().allow_from("10.0.0.0/8", 22), "tcp(22)"),
    (lambda s: SecurityGroup(s.stack, "g").allow_from(s.common["subnet"], tcp(22)), "Subnet", ".cidr"),
    (lambda s: tcp(0), "port 0", "1 to 65535"),
    (lambda s: tcp(90, 80), "90 to 80"),
    (lambda s: protocol("vrp"), "did you mean 'vrrp'"),
    (lambda s: KeyPair(s.stack, "k", public_key="~/.ssh/id.pub"), "prod/k", "text of the .pub file"),
    (lambda s: [s.aggregate("a", zone="z1"), s.aggregate("b", zone="z2")], "prod/b", "h1", "z1", "z2"),
    (lambda s: s.aggregate("a", metadata={"availability_zone": "z"}), "give it as zone"),
    (
        lambda s: [s.aggregate("a", metadata={"kind": "gpu, ssd"}), s.flavor(kind="gpus")],
        "did you mean 'kind=gpu'",
    ),
    (lambda s: s.flavor(kind="gpu"), "prod/f", "kind=gpu", "HostAggregate"),
    (lambda s: Image(s.stack, "i", url="/images/disk.qcow2"), "http"),
    (lambda s: LoadBalancer(s.stack, "lb", pool=s.pool(), port=80, protocol="http"), "did you mean 'HTTP'"),
    (lambda s: LoadBalancer(s.stack, "lb", pool=s.pool(subnet=Network(s.stack, "n")), port=80), "subnet="),
    (lambda s: [s.server(), moved(s.stack, old="w", new="x")], "before making"),
    (lambda s: [moved(s.stack, old="w", new="x"), s.server(), s.server("w")], "moved away from"),
]


@pytest.mark.parametrize("case", CASES, ids=[case[-1] for case in CASES])
def test_a_bad_argument_is_refused_in_words(case):
    call, *expected = case
    scene = Scene()
    with pytest.raises(InputError) as refusal:
        call(scene)
    assert isinstance(refusal.value, ValueError)
    assert [words for words in expected if words not in str(refusal.value)] == [], refusal.value


@pytest.mark.parametrize(
    "call",
    [
        lambda s: KeyPair(s.stack, "k", public_key="-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2"),
        lambda s: Image(s.stack, "i", url="https://me:hunter2@example.com/disk.qcow2"),
    ],
)
def test_a_secret_is_refused_without_being_repeated(call):
    with pytest.raises(InputError) as refusal:
        call(Scene())
    assert "hunter2" not in str(refusal.value)


def test_text_right_at_the_limits_is_accepted():
    server = Scene().server(
        name="n" * 255, user_data="#" * 49149, metadata={"k" * 255: "v" * 255}, tags=["t" * 60]
    )
    assert server.server_name == "n" * 255


def test_a_groups_region_draws_a_warning_if_the_stack_names_none():
    unplaced = scene.Scene()
    with pytest.warns(UserWarning, match="region-unstated"):
        unplaced.server(server_group=ServerGroup(unplaced.stack, "g", policy="affinity", region="RegionTwo"))
