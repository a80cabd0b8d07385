"""Pools and volumes from other formats, and imported servers, are protected too."""

import json

import pytest

from hostspread import Instance, adopt
from tests.compute.samples import PUBLIC_KEY
from tests.gate.program import harms
from tests.support.commands import hostspread
from tests.support.stacks import synthesize

KEPT = {"type": "OS::Cinder::Volume", "deletion_policy": "Retain", "properties": {"size": 1}}
PARAMETERS = "-pflavor=m1.small", "-pimage=linux", "-pnetwork=private"


@pytest.fixture
def network(project):
    made = project.cloud.network.create_network(name="private")
    project.cloud.network.create_subnet(network_id=made.id, name="private", cidr="10.0.0.0/24", ip_version=4)
    return made


@pytest.fixture
def synth(project, tmp_path):
    def run(*documents, options=()):
        (tmp_path / "file.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
        hostspread("synth", "file.yaml", "--stack=s", *options, cwd=tmp_path)
        return project.terraform(tmp_path / "cdktf.out/stacks/s")

    return run


def heat(**resources):
    return {"heat_template_version": "rocky", "resources": resources}


def test_a_retained_volume_stays_when_nothing_else_is_left(project, synth):
    synth(heat(data=KEPT)).apply()
    (volume,) = project.cloud.block_storage.volumes()
    assert volume.metadata == {"hostspread:protected": "true"}
    emptied = synth(heat(none={"type": "OS::Heat::None"}))
    assert harms(emptied.refusal()) == {"delete:data"}
    emptied.apply_with_consent()
    assert not list(project.cloud.block_storage.volumes())


def test_anything_else_that_is_retained_stays_too(project, synth):
    net, address = {"type": "OS::Neutron::Net"}, "openstack_networking_network_v2.kept"
    synth(heat(kept=net | {"deletion_policy": "Retain"}, spare=net)).apply()
    assert synth(heat(kept=net)).refusal() is None  # it only loses its policy, and `spare` has none

    terraform = synth(heat(spare=net))
    consent = terraform.refusal("-out=refused")
    assert harms(consent) == {f"delete:{address}"}
    (plan := terraform.folder / "plan.json").write_text(terraform.run("show", "-json", "refused").stdout)
    assert "error[data-destroyed]" in hostspread("guard", plan, "--offline", status=1).output
    roll = "roll", terraform.folder, "--auto-approve"
    assert "error[data-destroyed]" in hostspread(*roll, env=project.env, status=1).output
    assert address in terraform.resources()

    assert terraform.refusal(f"-var=hostspread_allow={consent}") is None
    hostspread(*roll, env=project.env | {"TF_VAR_hostspread_allow": consent})
    assert address not in terraform.resources()
    terraform.assert_plans_empty()


@pytest.mark.long
def test_a_heat_group_keeps_its_quorum_and_its_disks(network, synth):
    def template(count=3, user_data="one", disk=1):
        server = {"flavor": "m1.small", "image": "linux", "networks": [{"network": "private"}]}
        member = {"type": "OS::Nova::Server", "properties": server | {"user_data": user_data}}
        device = {"image": "linux", "volume_size": disk, "boot_index": -1, "delete_on_termination": True}
        return heat(
            web={
                "type": "OS::Heat::ResourceGroup",
                "update_policy": {"rolling_update": {"min_in_service": 2}},
                "properties": {"count": count, "resource_def": member},
            },
            box={"type": "OS::Nova::Server", "properties": server | {"block_device_mapping_v2": [device]}},
        )

    terraform = synth(template())
    terraform.apply()
    terraform.assert_plans_empty()
    assert harms(synth(template(user_data="two")).refusal()) == {"outage:web"}
    assert harms(synth(template(count=1)).refusal()) == {"outage:web"}
    assert harms(synth(template(disk=2)).refusal()) == {"delete:box/disk-1"}
    assert synth(template(count=2)).refusal() is None


@pytest.mark.long
def test_openmcf_volumes_and_numbered_instances(network, synth):
    def manifest(kind, name, **spec):
        head = {"apiVersion": "openstack.openmcf.org/v1", "kind": f"OpenStack{kind}"}
        return head | {"metadata": {"name": name}, "spec": spec}

    def of(name):
        return {"valueFrom": {"name": name}}

    def servers(user_data):
        machine = {"flavorName": "m1.small", "imageName": "linux", "userData": user_data}
        networks = [{"uuid": {"value": network.id}}]
        return [manifest("Instance", f"db-{n}", **machine, networks=networks) for n in (1, 2)]

    volume = [
        manifest("Volume", "data", size=1),
        manifest("VolumeAttach", "plug", instanceId=of("db-1"), volumeId=of("data")),
    ]
    synth(*servers("one"), *volume).apply()
    assert harms(synth(*servers("two"), *volume).refusal()) == {"outage:db", "replace:db-1"}
    assert harms(synth(*servers("one")).refusal()) == {"delete:data"}


@pytest.mark.long
def test_a_stateful_set_that_is_scaled_to_zero_keeps_its_volumes(network, synth):
    def stateful_set(replicas):
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        labels = {"app": "pg"}
        spec = {
            "replicas": replicas,
            "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {"containers": [{"name": "pg", "image": "pg"}]},
            },
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        }
        return {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "pg"}, "spec": spec}

    synth(stateful_set(2), options=PARAMETERS).apply()
    lost = {"outage:pg", "delete:pg-data/pg-0", "delete:pg-data/pg-1"}
    assert harms(synth(stateful_set(0), options=PARAMETERS).refusal()) == lost


@pytest.mark.long
def test_an_imported_server_is_not_replaced_in_its_first_plan_or_later(project, network, tmp_path):
    cloud = project.cloud
    cloud.compute.create_keypair(name="key", public_key=PUBLIC_KEY)
    server = cloud.create_server(
        "test-box", flavor="m1.small", image="linux", network=network, wait=True, auto_ip=False
    )

    def declare(**edit):
        def build(stack):
            box = Instance(stack, "box", subnet="private", flavor="m1.small", image="linux", **edit)
            adopt(box, id=server.id)

        return project.terraform(synthesize(tmp_path, build).folder)

    assert harms(declare(key_pair="key").refusal()) == {"replace:box"}
    declare().apply()
    assert harms(declare(key_pair="key").refusal()) == {"replace:box"}
    assert declare(metadata={"owner": "ops"}).refusal() is None
