"""Every format of docs/stored.md, as literal values. Users' clouds, states and files hold these already.

A failure here means that an upgrade would misread what is stored, or replace servers: undo the change. Only
something new may be added. tests/stacks/test_snapshot.py pins the addresses of the resources themselves.
"""

import json
import re
from hashlib import sha256
from operator import call
from types import SimpleNamespace
from typing import get_args

import pytest
from attrs import asdict, evolve

from hostspread import HeatTemplate, Instance, KeyPair, ServerGroup, ServerPool, Volume, adopt, moved
from hostspread.cloud.neutron import Port
from hostspread.files import parse_documents, structure
from hostspread.maintenance import port_tags
from hostspread.maintenance.core.view import Membership, Record
from hostspread.maintenance.lock import RunLock
from hostspread.maintenance.settings import Settings
from hostspread.model.adoption import Adoption, AdoptionFile, as_json
from hostspread.model.gate import newest_record
from hostspread.model.intent import Intent
from hostspread.model.server import Server
from hostspread.operations.synth.state import Sources
from hostspread.placement.inventory.parsing import parse_inventory
from tests.compute.samples import PUBLIC_KEY, basics
from tests.stacks.test_snapshot import instances
from tests.support.stacks import synthesize
from tests.support.terraform import Terraform

SERVER, PORT = "openstack_compute_instance_v2", "openstack_networking_port_v2"
VOLUME = "openstack_blockstorage_volume_v3"


def build(stack):
    common = basics(stack, routed=False)
    ServerPool(
        stack,
        "db",
        **common,
        count=2,
        founders=["db-0", "db-1"],
        retired=["db-1"],
        quorum=True,
        server_group=ServerGroup(stack, "apart", policy="anti-affinity"),
        data_volumes={"data": Volume(size_gb=1, protected=True)},
    )
    ServerPool(stack, "web", **common, count=2, quorum=2)
    key = KeyPair(stack, "key", public_key=PUBLIC_KEY)
    Instance(stack, "off", **common, key_pair=key).resource.add_override("power_state", "shutoff")
    config = {"runcmd": ["true"], "packages": ["etcd"]}
    Instance(stack, "dict", **common, user_data=config)
    Instance(stack, "parts", **common, user_data=[config, "#!/bin/sh\ntrue\n"])
    Instance(stack, "mount", **common, data_volumes={"data": Volume(size_gb=1, mount="/data")})
    adopt(Instance(stack, "old", **common, user_data="true", server_group="g"), id="s")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return synthesize(tmp_path_factory.mktemp("stored"), build)


# In the cloud


def test_the_metadata_of_servers_and_volumes(stack):
    metadata = {name: block["metadata"] for name, block in stack.resources(SERVER).items()}
    own = {"hostspread:stack": "test"}
    assert metadata["dict"] == own
    assert metadata["web"] == own | {"hostspread:pool": "web", "hostspread:min_up": "2"}
    db = {"hostspread:pool": "db", "hostspread:min_up": "majority", "hostspread:grouped": "true"}
    assert metadata["db-0"] == own | db
    assert metadata["off"]["hostspread:power_state"] == "shutoff"
    assert stack.resources(VOLUME)["db-data"]["metadata"] == {"hostspread:protected": "true"}


@pytest.mark.parametrize("quorum", [0, 1, 2, "majority"])
def test_the_metadata_of_a_pool_is_read_back_whole(quorum):
    stored = {"hostspread:stack": "prod", "hostspread:pool": "a/db", "hostspread:min_up": str(quorum)}
    assert Intent.from_metadata(stored).to_metadata() == stored


def test_the_digest_of_an_ssh_key(stack):
    """With another digest, `roll` would take every server to hold an old key, and replace it."""
    metadata = stack.resources(SERVER)["off"]["metadata"]
    mark = '${("c1572401d1f85fb2" == terraform_data.key-first-key.input ? null : "c1572401d1f85fb2")}'
    assert metadata["hostspread:key"] == metadata["hostspread:boot_key"] == mark
    assert stack.resources("terraform_data")["key-first-key"]["input"] == "c1572401d1f85fb2"


@pytest.mark.slow
def test_the_tag_of_an_adopted_server(stack, tmp_path):
    """With another digest, `roll` would replace every adopted server.

    It is the start of the SHA-1 of `["GROUP","dHJ1ZQ==",null,"PORT"]`, which Terraform works out.
    """
    own = {name: value for name, value in stack.json["locals"].items() if name.startswith("old_")}
    text = json.dumps({"locals": own, "output": {"tags": {"value": stack.resources(SERVER)["old"]["tags"]}}})
    text = text.replace("${data.openstack_compute_servergroup_v2.g.id}", "GROUP")
    (tmp_path / "main.tf.json").write_text(text.replace(f"${{{PORT}.old.id}}", "PORT"))
    assert Terraform(tmp_path).plan()["output_changes"]["tags"]["after"] == ["hostspread:boot=ba426b71"]


def test_the_descriptions_of_ports(stack):
    assert stack.resources(PORT)["dict"]["description"] == "hostspread:stack=test"
    ports = dict(instances(stack.json))
    assert ports[f'{PORT}.db["db-0"]']["description"] == "hostspread:stack=test"
    assert ports[f'{PORT}.db["db-1"]']["description"] == "hostspread:retired"


def test_the_tags_that_record_a_run():
    replacing = Settings(replace=["web-0", "db-*"]).replacing(Server(address="a", id="0123456789abcdef"))
    record = Record(begun=True, drained=frozenset({"ID"}), unreached=True, replacing=replacing)
    record = evolve(record, restarted="9408a867:1800000000", membership="joining")
    written = []
    neutron, waiter = SimpleNamespace(tag=lambda _, tag: written.append(tag)), SimpleNamespace(retried=call)
    port_tags.write_record(neutron, Port(id="p"), record, waiter)
    assert written == [
        "hostspread:member:joining",
        "hostspread:rolling",
        "hostspread:drained:ID",
        "hostspread:unreached",
        "hostspread:replacing:9408a867:01234567",
        "hostspread:restarted:9408a867:1800000000",
    ]
    assert re.fullmatch(r"9408a867:\d{10}", Settings(restart=["web-0", "db-*"]).restarted_now())
    assert get_args(Membership) == ("", "founding", "joining", "joined", "left")
    assert port_tags.read_record([Port(id="p", tags=frozenset(written))]) == record


def test_the_tag_of_a_lock():
    held = Port(id="p", tags=frozenset({"hostspread:lock:me@there:0123abcd:99999999999"}))
    assert RunLock().rival([held]).holder == "me@there"


@pytest.mark.parametrize(
    ("server", "digest"),
    [("dict", "c9a8159cd74a6a71"), ("parts", "a11eefc6faaffff4"), ("mount", "ca08ee5bf90b0e20")],
)
def test_generated_user_data(stack, server, digest):
    """One changed byte replaces every server that has it, even in a comment of `mount.sh`."""
    assert sha256(stack.resources(SERVER)[server]["user_data"].encode()).hexdigest()[:16] == digest


# In the state

RECORD = {
    "pools": {
        "db": {"members": ["db-0", "db-2"], "quorums": ["majority"]},
        "web": {"members": ["web-0", "web-1"], "quorums": [2]},
    },
    "lone_servers": ["off", "dict", "parts", "mount", "old"],
    "with_plugged_volumes": ["db-0", "db-2", "mount"],
    "volumes": {
        "db-data/db-0": {"address": f'{VOLUME}.db-data["db-0"]', "servers": ["db-0"]},
        "db-data/db-2": {"address": f'{VOLUME}.db-data["db-2"]', "servers": ["db-2"]},
        "mount-data": {"address": f"{VOLUME}.mount-data", "servers": ["mount"]},
    },
}


def test_the_addresses_of_the_gate(stack):
    """Under a new address, the gate forgets the last apply, and may take every server to be changed."""
    watched = "db-0", "db-2", "web-0", "web-1", "mount", "old"
    names = [
        *("gate", "record", "edited", "born", "home", "first_home", "identity_0", "image_caf90169eefa"),
        *(f"{kind}_{server}" for kind in ("changed", "switched") for server in watched),
        *("renewed_db-data_db-0", "renewed_db-data_db-2", "renewed_mount-data", "boot_old"),
    ]
    assert stack.resources("terraform_data").keys() == {"key-first-key", *(f"hostspread_{n}" for n in names)}


def test_the_record_of_the_gate(stack):
    values, memory = stack.json["locals"], stack.resources("terraform_data")
    assert values["hostspread_declared"] == RECORD
    assert (
        values["hostspread_entry"] == "${local.hostspread_edited_at} ${jsonencode(local.hostspread_declared)}"
    )
    assert list(memory["hostspread_edited"]["input"]) == ["version_0c87cc123a6e"]
    written = re.findall(r'"(\d\d)"', memory["hostspread_record"]["input"])
    assert " ".join(written) == "02 12 15 16 17 22 27 28"
    assert memory["hostspread_home"]["input"].keys() == {"place", "since"}
    slots = ["2026-01-01T00:00:00Z {}", f"2026-01-02T00:00:00Z {json.dumps(RECORD)}"]
    assert newest_record(slots) == RECORD


def test_the_record_of_what_a_heat_template_retains(tmp_path):
    kept = {"deletion_policy": "Retain"}
    resources = {
        "net": kept | {"type": "OS::Neutron::Net"},
        "data": kept | {"type": "OS::Cinder::Volume", "properties": {"size": 1}},
        "spare": {"type": "OS::Neutron::Net"},
    }
    (file := tmp_path / "t.yaml").write_text(
        json.dumps({"heat_template_version": "rocky", "resources": resources})
    )

    def renamed(stack):
        moved(stack, old="old", new="new")
        HeatTemplate(stack, "new", file)

    before = synthesize(tmp_path, lambda stack: HeatTemplate(stack, "old", file)).json["locals"]
    assert before["hostspread_declared"]["retained"] == ["openstack_networking_network_v2.old-net"]
    after = synthesize(tmp_path, renamed).json["locals"]
    assert "openstack_networking_network_v2.old-net" in after["hostspread_in_template"]


# In files

INVENTORY_1 = """
version: 1
host_defaults: {vcpus: 8, ram_mb: 4096, disk_gb: 100, cpu_ratio: 2.0}
hosts: {h1: {zone: az1, used: {vcpus: 6}}}
aggregates: {fast: {hosts: [h1], metadata: {ssd: "true"}}}
extra_filters: [AggregateInstanceExtraSpecsFilter]
flavors: {small: {vcpus: 1, ram_mb: 512, disk_gb: 5, extra_specs: {ssd: "true"}}}
images: {linux: {min_disk: 2, os_type: linux}}
volume_types: {shared: {multiattach: "<is> True"}}
external_network: {name: public}
server_groups: {g1: {name: apart, policy: anti-affinity, max_server_per_host: 2}}
servers: [{name: db-0, host: h1, group: g1, flavor: small}]
quotas: {nova: {cores: {limit: 40, used: 6}, instances: -1}}
"""
ADDED_IN_2 = """
private: [small]
holds: {volumes: {data: 10}}
config_is_assumed: true
"""


@pytest.mark.parametrize("text", [INVENTORY_1, INVENTORY_1.replace("version: 1", "version: 2") + ADDED_IN_2])
def test_an_inventory(text):
    cloud = parse_inventory(*parse_documents(text, "cloud.yaml"))
    [host], [flavor], [image], [server] = cloud.hosts, cloud.flavors, cloud.images, cloud.servers
    assert (host.zone, host.supplies["vcpus"].free, cloud.aggregates[0].hosts) == ("az1", 10, ("h1",))
    assert (flavor.ram_mb, flavor.extra_specs) == (512, {"ssd": "true"})
    assert (image.min_disk, image.properties) == (2, {"os_type": "linux"})
    assert cloud.volume_types[0].multiattach and cloud.networks[0].external
    assert (server.live.host, server.group.key) == ("h1", "g1")
    assert [(each.key, each.name, each.max_per_host) for each in cloud.groups] == [("g1", "apart", 2)]
    assert (cloud.quotas["nova.cores"].limit, cloud.quotas["nova.cores"].used) == (40, 6)
    assert "AggregateInstanceExtraSpecsFilter" in cloud.settings.filters
    if ADDED_IN_2 in text:
        assert (
            cloud.private == {"small"}
            and cloud.holds == {"volumes": {"data": 10}}
            and cloud.config_is_assumed
        )


IMPORTED_1 = """{
  "version": 1,
  "project": "p",
  "region": "r",
  "resources": {
    "key.a": {"id": "k", "ignore": ["public_key"], "only_if": {"public_key": "text"}},
    "port.a": {"id": "p", "while_port": "p", "subnet": "n"},
    "server.a": {"id": "s", "while_server": "s"}
  }
}
"""


def test_imported_json():
    resources = {
        "key.a": Adoption(id="k", ignore=("public_key",), only_if={"public_key": "text"}),
        "port.a": Adoption(id="p", while_port="p", subnet="n"),
        "server.a": Adoption(id="s", while_server="s"),
    }
    file = AdoptionFile(version=1, project="p", region="r", resources=resources)
    assert as_json(file) == IMPORTED_1
    assert structure(*parse_documents(IMPORTED_1, "imported.json"), AdoptionFile) == file
    of_0_2 = IMPORTED_1.replace('  "project": "p",\n  "region": "r",\n', "")
    assert structure(*parse_documents(of_0_2, "imported.json"), AdoptionFile).resources == resources


def test_the_record_of_what_synth_made_a_state_from():
    stored = '{"version": 1, "files": ["a.yaml"], "environments": ["e.yaml"], "output": "cdktf.out"}'
    sources = structure(*parse_documents(stored, "terraform.a.tfstate.sources"), Sources)
    assert json.dumps(asdict(sources)) == stored
