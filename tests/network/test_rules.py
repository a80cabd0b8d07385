import pytest
from cdktf import Fn, TerraformVariable

from hostspread import Instance, LoadBalancer, SecurityGroup, ServerPool, all_traffic, moved, protocol, tcp
from hostspread.model.security_rule import DEFAULT_EGRESS, Rule
from tests.compute.samples import basics
from tests.support.stacks import synthesize

RULE = "openstack_networking_secgroup_rule_v2"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"protocol": "TCP"}, {"protocol": "6"}),
        ({"protocol": "any"}, {}),
        ({"remote_ip_prefix": "0.0.0.0/0"}, {}),
        ({"remote_ip_prefix": "10.0.0.9/24"}, {"remote_ip_prefix": "10.0.0.0/24"}),
        ({"protocol": "udp", "port_range_min": 1, "port_range_max": 65535}, {"protocol": "udp"}),
        ({"ethertype": "IPv6", "protocol": "icmp"}, {"ethertype": "IPv6", "protocol": "58"}),
        ({"description": "why"}, {}),
    ],
)
def test_rules_that_neutron_equates_have_one_key(one, other):
    assert Rule(direction="ingress", **one).key() == Rule(direction="ingress", **other).key()


def test_different_rules_have_different_keys():
    variants = [
        {},
        {"protocol": "tcp"},
        {"ethertype": "IPv6"},
        {"remote_group_id": "g"},
        {"remote_ip_prefix": "1.0.0.0/8"},
    ]
    keys = {Rule(direction="ingress", **variant).key() for variant in variants}
    assert len(keys | set(DEFAULT_EGRESS)) == len(variants) + 2


def test_a_new_group_states_its_egress_and_lets_nothing_in(tmp_path):
    stack = synthesize(tmp_path, lambda stack: SecurityGroup(stack, "g"))
    assert stack.resources("openstack_networking_secgroup_v2")["g"]["delete_default_rules"] is True
    assert list(stack.resources(RULE)) == ["g-all-to-anywhere-ipv4", "g-all-to-anywhere-ipv6"]


def test_asking_again_in_any_spelling_adds_nothing(tmp_path):
    def build(stack):
        group, office = SecurityGroup(stack, "g"), TerraformVariable(stack, "office")
        for _ in range(2):
            group.allow_from("0.0.0.0/0", tcp(range(1, 65536)))
            group.allow_from("0.0.0.0/0", protocol(6))
            group.allow_from(office.string_value, tcp(22))
            group.allow_to("0.0.0.0/0", all_traffic())

    rules = synthesize(tmp_path, build).resources(RULE)
    assert [name for name in rules if "-from-" in name] == [
        "g-tcp-22-from-var_office",
        "g-tcp-from-anywhere-ipv4",
    ]
    assert len(rules) == 4


def test_both_ends_get_their_rules_when_egress_is_restricted(tmp_path):
    def build(stack):
        app = Instance(stack, "app", **basics(stack), restrict_egress=True, config_drive=True)
        app.allow_to(SecurityGroup(stack, "db", restrict_egress=True), tcp(5432))

    assert sorted(synthesize(tmp_path, build).resources(RULE)) == [
        f"{rule}-{version}"
        for rule in ("app-tcp-5432-to-db", "db-tcp-5432-from-app")
        for version in ("ipv4", "ipv6")
    ]


def test_a_server_in_a_shared_group_gets_its_own_only_for_its_own_rules(tmp_path):
    def build(stack):
        common = basics(stack) | {"security_groups": [SecurityGroup(stack, "shared")]}
        Instance(stack, "quiet", **common)
        Instance(stack, "open", **common).allow_from("10.0.0.0/8", tcp(80))

    stack = synthesize(tmp_path, build)
    ports = stack.resources("openstack_networking_port_v2")
    assert [len(ports[name]["security_group_ids"]) for name in ("quiet", "open")] == [1, 2]
    assert not [name for name in stack.resources(RULE) if name.startswith("shared") and "-from-" in name]


RELEASED = [
    "g-tcp-22-from-_for_ip_in_openstack_networking_port_v2_bastion_all_fixed_ips___ip_if__can_r"
    "egex______ip____0___32",
    "g-tcp-22-from-_for_ip_in_openstack_networking_port_v2_web__web-1___all_fixed_ips___ip_if__"
    "can_regex______ip____0___32",
    "g-tcp-22-from-openstack_lb_loadbalancer_v2_front_vip_address__32",
    "g-tcp-22-from-openstack_networking_floatingip_v2_bastion_address__32",
    "g-tcp-23-from-format___s_32____for_ip_in_openstack_networking_port_v2_bastion_all_fixed_ip"
    "s___ip_if__can_regex______ip____0__",
]


def rules_for_addresses(folder, id="bastion", renamed_from=None):
    def build(stack):
        if renamed_from:
            moved(stack, old=renamed_from, new=id)
        common, group = basics(stack), SecurityGroup(stack, "g")
        bastion = Instance(stack, id, **common, floating_ip=True)
        web = ServerPool(stack, "web", **common, count=2)
        front = LoadBalancer(stack, "front", pool=web, port=80)
        for _ in range(2):
            for address in (
                bastion.address,
                bastion.floating_ip,
                web.members["web-1"].address,
                front.address,
            ):
                group.allow_from(f"{address}/32", tcp(22))
        group.allow_from(Fn.format("%s/32", [bastion.address]), tcp(23))

    stack = synthesize(folder, build)
    moves = {move["from"].split(".")[1]: move["to"].split(".")[1] for move in stack.json["moved"]}
    return [name for name in stack.resources(RULE) if name.startswith("g-tcp")], moves


def test_a_rule_for_a_constructs_address_is_named_after_that_construct(tmp_path):
    names, _ = rules_for_addresses(tmp_path)
    assert names == [
        "g-tcp-22-from-bastion-address_32",
        "g-tcp-22-from-bastion-floating-ip_32",
        "g-tcp-22-from-front-address_32",
        "g-tcp-22-from-web-1-address_32",
        "g-tcp-23-from-format___s_32___bastion-address_",
    ]
    assert rules_for_addresses(tmp_path, "jump", renamed_from="bastion")[0] == names


@pytest.mark.parametrize("renaming", [(), ("jump", "bastion")])
def test_such_a_rule_moves_from_the_address_that_the_first_release_gave_it(tmp_path, renaming):
    names, moves = rules_for_addresses(tmp_path, *renaming)
    arrived = []
    for address in RELEASED:
        while address in moves:
            address = moves[address]
        arrived.append(address)
    assert sorted(arrived) == names
