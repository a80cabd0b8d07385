"""A user's own tests can ask a stack what it holds."""

import cdktf
import pytest
from cdktf import Aspects, TerraformVariable

from hostspread import InputError, Instance, OpenStackStack, ServerGroup, Volume, check, declared, tcp
from tests.compute.scene import Scene
from tests.provider.test_habits import Owner, by_override
from tools.steps import ROOT

INVENTORY = ROOT / "tests/lab/topology.json"


@pytest.fixture(scope="module")
def scene():
    scene = Scene()
    size = TerraformVariable(scene.stack, "size", type="string", default="m1.small")
    db = scene.pool(
        quorum="majority",
        zones=["az1", "az2", "az3"],
        server_group=ServerGroup(scene.stack, "apart", policy="anti-affinity"),
        root_volume=Volume(size_gb=5),
        data_volumes={"data": Volume(size_gb=lambda member: 1 + member.number)},
    )
    web = scene.pool(
        "web",
        count=2,
        zones=["az1", "az2"],
        flavor=size.string_value,
        user_data=lambda member: f"#!/bin/sh\necho ${{x}} {member.name} {member.address}\n",
        metadata=lambda member: {"me": member.address},
    )
    db.allow_from(web, tcp(5432), ip_version=4)
    web.allow_from("10.0.0.0/8", tcp(range(80, 90)))
    Aspects.of(scene.stack).add(Owner(by_override))
    return scene


def test_servers_have_their_real_values(scene):
    *dbs, _, web = declared(scene.stack, variables={"size": "m1.large"}).servers
    assert (web.name, web.zone, web.flavor, web.image, web.pool) == (
        "prod-web-1",
        "az2",
        "m1.large",
        "linux",
        "web",
    )
    assert web.user_data == "#!/bin/sh\necho ${x} web-1 (known after apply)\n"
    assert web.metadata == {"me": "(known after apply)", "owner": 'the "ops" of X'}
    assert (web.tags, web.security_groups, web.policy) == (("ops",), ("prod-web",), None)
    assert {(one.quorum, one.group, one.policy, one.image) for one in dbs} == {
        ("majority", "prod-apart", "anti-affinity", "linux")
    }
    sizes = [(one.root_volume.size_gb, *(each.size_gb for each in one.data_volumes)) for one in dbs]
    assert sizes == [(5, 1), (5, 2), (5, 3)]


def test_rules_and_volumes_go_by_name(scene):
    found = declared(scene.stack)
    assert {(one.group, one.peer, one.ports) for one in found.rules if one.direction == "ingress"} == {
        ("prod-db", "prod-web", range(5432, 5433)),
        ("prod-web", "10.0.0.0/8", range(80, 90)),
    }
    assert {one.name for one in found.volumes} == {
        f"prod-db-{n}-{key}" for n in range(3) for key in ("root", "data")
    }


def test_a_stack_an_app_their_text_and_their_folder_are_judged_alike(scene):
    targets = (
        scene.stack,
        scene.stack.node.root,
        cdktf.Testing.synth(scene.stack),
        cdktf.Testing.full_synth(scene.stack),
    )
    first, *others = (check(target, INVENTORY) for target in targets)
    assert first.verdict != "unknown"
    assert all((one.verdict, one.findings) == (first.verdict, first.findings) for one in others)
    assert declared(f"{targets[-1]}/stacks/prod") == declared(scene.stack)


def test_another_stacks_resource_is_not_taken_for_a_namesake():
    first = Scene()
    other = OpenStackStack(first.stack.node.root, "other")
    ServerGroup(other, "apart", policy="affinity")
    Instance(
        other, "x", **first.common, server_group=ServerGroup(first.stack, "apart", policy="anti-affinity")
    )
    assert declared(other).servers[0].group == "(known after apply)"
    assert [one.name for one in check(first.stack.node.root).stacks] == ["prod", "other"]
    with pytest.raises(InputError, match="several stacks"):
        declared(first.stack.node.root)


def test_anything_else_is_refused():
    with pytest.raises(InputError, match="give its stack"):
        check(Scene().pool())
