"""Whatever text a cloud holds, it is imported as text, and stays as it is."""

from random import Random

import pytest

from tests.compute.samples import PUBLIC_KEY
from tests.importing.made_by_hand import Hands
from tests.importing.promise import Imported, assert_takes_over
from tests.support.waiting import wait_for

TEMPLATES = ['${file("a")}', "%{ if true }", "$${x}", "${", "%%{"]
IN_NAMES = [
    *TEMPLATES,
    "$",
    "%",
    '"',
    "'",
    "\\",
    "\\n",
    "{x}",
    "#",
    "数据库",
    "e\u0301",
    "a b",
    "7",
    "None",
]
TOKENS = ["${TfToken[TOKEN.1]}", "#{TfToken[TOKEN.2]}", "&{TfToken[TOKEN.3]}"]
NOT_IN_NAMES = ["😀", "\n", "\r", "\r\n", "\t", "\u2028", "\x1b[2J", "\u00a0", " "]


class Texts:
    def __init__(self, seed):
        self.random = Random(seed)

    def plain(self, without=""):
        """What Nova takes as a name. It always holds something that Terraform would evaluate."""
        pieces = [self.random.choice(TEMPLATES), *self.random.sample(IN_NAMES, 3)]
        self.random.shuffle(pieces)
        return "".join(sign for sign in "".join(pieces) if sign not in without)

    def any(self, odd=(*TOKENS, *NOT_IN_NAMES)):
        middle = self.random.choice(odd) if self.random.random() < 0.6 else ""
        return self.plain() + middle + self.random.choice(IN_NAMES)


def build(project, texts):
    hands, octavia = Hands(project), project.cloud.load_balancer
    neutron = hands.neutron

    def words(odd=TOKENS):
        """Neutron's names are as strict as Nova's."""
        return {"name": texts.any(odd), "description": texts.any()}

    # The provider would not find a network whose name it has respelled, so `import` leaves its servers.
    network = neutron.create_network(name=texts.any(TOKENS).replace("\u0301", ""), description=texts.any())
    subnet = neutron.create_subnet(network_id=network.id, cidr="10.1.0.0/24", ip_version=4, **words())
    outside = neutron.find_network("public").id
    router = neutron.create_router(external_gateway_info={"network_id": outside}, **words())
    neutron.add_interface_to_router(router, subnet=subnet.id)
    firewall = neutron.create_security_group(**words())
    neutron.create_security_group_rule(
        security_group_id=firewall.id, direction="ingress", protocol="tcp", description=texts.any()
    )
    vip = neutron.create_port(network_id=network.id, **words())
    key = hands.nova.create_keypair(name="my key", public_key=f"{PUBLIC_KEY.strip()} {texts.plain()}")
    group = hands.nova.create_server_group(name=texts.plain(), policy="soft-anti-affinity")
    stem, addresses = texts.plain(), []
    for name, in_pool in (f"{stem}1x", True), (f"{stem}2x", True), (texts.plain(), False):
        port = neutron.create_port(
            network_id=network.id,
            security_group_ids=[firewall.id],
            allowed_address_pairs=[{"ip_address": vip.fixed_ips[0]["ip_address"]}],
            **words(),
        )
        neutron.set_tags(port, [texts.plain(without=",/")])
        # Terraform composes accents in every value that it sends, and `import` says so.
        metadata = {key: texts.any().replace("\u0301", "") for key in ("said", "kept", "a.b: c-d")}
        server = hands.nova.create_server(
            name=name,
            flavor_id=hands.nova.find_flavor("m1.small").id,
            image_id=hands.image,
            networks=[{"port": port.id}],
            key_name=key.name,
            metadata=metadata | {"empty": ""},
            tags=[texts.plain(without=",/\u0301")],
            **({"scheduler_hints": {"group": group.id}} if in_pool else {}),
        )
        hands.settle(server, "ACTIVE")
        if in_pool:
            addresses.append(port.fixed_ips[0]["ip_address"])
        else:
            hands.volume(server, metadata={"owner": texts.plain()}, **words(NOT_IN_NAMES))
            neutron.create_ip(floating_network_id=outside, port_id=port.id, description=texts.any())

    balancer = octavia.create_load_balancer(
        vip_subnet_id=subnet.id, tags=[texts.plain()], **words(NOT_IN_NAMES)
    )

    def then(make, *arguments, **options):
        wait_for(lambda: octavia.get_load_balancer(balancer.id).provisioning_status == "ACTIVE", "Octavia")
        return make(*arguments, **options)

    front = {"load_balancer_id": balancer.id, "protocol": "HTTP"}
    listener = then(octavia.create_listener, protocol_port=8080, **front, **words())
    cookie = {"type": "APP_COOKIE", "cookie_name": "$a%b$"}
    behind = {"listener_id": listener.id, "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
    pool = then(octavia.create_pool, session_persistence=cookie, **behind, **words())
    probe = {"type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2, "url_path": "/$a%41$"}
    then(octavia.create_health_monitor, pool_id=pool.id, name=texts.any(), **probe)
    for address in addresses:
        then(octavia.create_member, pool, address=address, protocol_port=80, name=texts.any())
    plain = then(octavia.create_listener, protocol_port=80, **front, **words())
    redirect = {"action": "REDIRECT_PREFIX", "redirect_prefix": "https://example.org/$a%41$"}
    policy = then(octavia.create_l7_policy, listener_id=plain.id, **redirect, **words())
    then(octavia.create_l7_rule, policy, type="PATH", compare_type="STARTS_WITH", rule_value="/")
    then(dict)


def texts_in(project):
    """Each text of each resource, without the marks that a deploy adds."""
    cloud, own = project.cloud, {"project_id": project.id}
    neutron, octavia = cloud.network, cloud.load_balancer
    lists = [neutron.networks, neutron.subnets, neutron.routers, neutron.ports, neutron.ips]
    lists += [neutron.security_groups, neutron.security_group_rules, octavia.load_balancers]
    lists += [octavia.listeners, octavia.pools, octavia.health_monitors, octavia.l7_policies]
    found = [each for listing in lists for each in listing(**own)]
    found += [*cloud.compute.servers(), *cloud.compute.server_groups(), *cloud.compute.keypairs()]
    found += [*cloud.block_storage.volumes(), *octavia.members(next(octavia.pools(**own)))]
    fields = "name", "description", "public_key", "session_persistence", "url_path", "redirect_prefix"
    return {
        each.id: {field: getattr(each, field, None) for field in fields}
        | {"tags": {tag for tag in getattr(each, "tags", None) or () if not tag.startswith("hostspread:")}}
        | {
            k: v
            for k, v in (getattr(each, "metadata", None) or {}).items()
            if not k.startswith("hostspread:")
        }
        for each in found
    }


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 6))])
def test_text_in_every_field_is_left_as_it_is(project, tmp_path, seed):
    build(project, Texts(seed))
    before = texts_in(project)
    imported = Imported(project, tmp_path / "shop", "--metadata=said")
    assert "3 servers" in imported.said and "[not-imported]" not in imported.said
    assert "\x1b" not in imported.said
    (imported.terraform.folder / "a").write_text("a local secret")
    assert_takes_over(project, imported.terraform)
    assert texts_in(project) == before


@pytest.mark.long
def test_a_description_cannot_fetch_a_local_file(project, tmp_path):
    Hands(project).network("net", description='${file("a")}')
    imported = Imported(project, tmp_path / "shop")
    (imported.terraform.folder / "a").write_text("a local secret")
    assert_takes_over(project, imported.terraform)
