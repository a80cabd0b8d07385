"""Servers from Heat and OpenMCF files say which pool they are in."""

import json

import pytest

import hostspread
from hostspread.projects.stack_folder import StackFolder
from tests.formats.heat.writing import SERVER, convert, group, resource, server, write
from tests.formats.openmcf import writing as openmcf
from tests.support.stacks import synthesize
from tests.support.terraform import actions


def keeping(quorum, resource_group):
    return resource_group | {"update_policy": {"rolling_update": {"min_in_service": quorum}}}


def pools(folder, resources, **settings):
    plan, _ = convert(write(folder / "main.yaml", resources=resources), **settings)
    return {"/".join(path): one.pool for path, one in plan.resources.items()}


def marks(stack):
    return {name: block.get("metadata") for name, block in stack.resources(SERVER).items()}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (group(3, server()), {("g", 1)}),
        (keeping(2, group(3, server())), {("g", 2)}),
        (keeping("0", group(3, server())), {("g", 0)}),
        (keeping(9, group(3, server())), {("g", 3)}),
        (keeping(1, group(1, server())), {None}),
        (server(), {None}),
        (group(3, group(1, server())), {("g", 1)}),
        (group(2, group(3, server())), {("g/0", 1), ("g/1", 1)}),
        (keeping(2, group(3, group(2, server()))), {("g/0", 2), ("g/1", 2)}),
        (keeping(2, group(3, resource("pair.yaml"))), {("g/app", 2), ("g/db", 2)}),
        (resource("Heat::ResourceChain", resources=["pair.yaml", "pair.yaml"]), {None}),
    ],
)
def test_a_heat_group_is_a_pool(tmp_path, given, expected):
    write(tmp_path / "pair.yaml", resources={"app": server(), "db": server()})
    assert set(pools(tmp_path, {"g": given}).values()) == expected


def test_an_autoscaling_group_is_a_pool(tmp_path):
    scaling = resource(
        "Heat::AutoScalingGroup",
        min_size=3,
        max_size=5,
        resource=server(),
        rolling_updates={"min_in_service": 2},
    )
    assert set(pools(tmp_path, {"g": scaling}, initial_size=True).values()) == {("g", 2)}


def test_a_groups_batch_size_and_pause_are_its_policy(tmp_path):
    rolling = {"update_policy": {"rolling_update": {"max_batch_size": "2", "pause_time": 0.5}}}
    path = write(
        tmp_path / "main.yaml", resources={"web": group(4, server()) | rolling, "db": group(2, server())}
    )
    stack = synthesize(tmp_path, lambda stack: hostspread.HeatTemplate(stack, "shop", path))
    [entry] = StackFolder.read(stack.folder).notes.policies
    assert (entry.pool, entry.policy) == ("shop/web", hostspread.UpdatePolicy(batch=2, hold_seconds=1))


def test_a_quorum_that_spares_no_member_draws_a_warning(tmp_path):
    _, warnings = convert(write(tmp_path / "main.yaml", resources={"g": keeping(2, group(2, server()))}))
    assert any("none of the 2 servers to spare" in one.summary for one in warnings)


def test_a_template_in_a_stack_names_its_pools_after_its_id(tmp_path):
    member = server(metadata={"role": "db"}, scheduler_hints={"group": {"get_resource": "apart"}})
    resources = {"apart": resource("Nova::ServerGroup"), "db": group(2, member)}
    path = write(tmp_path / "main.yaml", resources=resources)
    stack = synthesize(tmp_path, lambda stack: hostspread.HeatTemplate(stack, "shop", path))
    expected = {"hostspread:stack": "test", "hostspread:pool": "shop/db", "hostspread:min_up": "1"}
    assert list(marks(stack).values()) == [expected | {"hostspread:grouped": "true", "role": "db"}] * 2


def test_openmcf_instances_are_pools_by_group_or_by_number(tmp_path, run_synth):
    path = openmcf.write(
        tmp_path,
        openmcf.manifest("ServerGroup", "apart", policy="anti-affinity"),
        *(openmcf.instance(name, serverGroupId=openmcf.ref("apart")) for name in ("red", "blue")),
        *(openmcf.instance(name, metadata={"hostspread:min_up": "majority"}) for name in ("db-1", "db-02")),
        *(openmcf.instance(name, metadata={"hostspread:pool": "own"}) for name in ("web1", "web2")),
        *(openmcf.instance(name, serverGroupId=openmcf.VALUE) for name in ("far-1", "far-2")),
        *(openmcf.instance(f"app-{n}", {"env": env}) for n, env in enumerate(("test", "prod"))),
        openmcf.instance("bastion"),
    )
    stack = {"hostspread:stack": "in"}
    apart = stack | {"hostspread:pool": "apart", "hostspread:min_up": "1", "hostspread:grouped": "true"}
    assert {name: found for name, found in marks(run_synth(path).stack).items() if found} == {
        **dict.fromkeys(("red", "blue"), apart),
        **dict.fromkeys(
            ("db-1", "db-02"), stack | {"hostspread:pool": "db", "hostspread:min_up": "majority"}
        ),
        **{name: {"hostspread:pool": "own"} for name in ("web1", "web2")},
    }


def test_an_upgrade_only_adds_metadata_and_guard_then_keeps_the_quorum(project, tmp_path, run_synth):
    own = {"get_resource": "net"}
    box = server(networks=[{"network": own}], user_data_format="RAW", user_data={"get_param": "key"})
    resources = {
        "net": resource("Neutron::Net"),
        "sub": resource("Neutron::Subnet", network=own, cidr="10.6.3.0/24"),
        "etcd": keeping(2, group(3, box)),
        # It is looked up by a server's attribute, so it must not become unknown when that server is updated.
        "reader": resource(
            "Neutron::Port",
            network=own,
            name={"get_attr": ["etcd", "resource.0.addresses", own, 0, "port"]},
        ),
    }
    path = write(tmp_path / "main.yaml", parameters={"key": {"type": "string"}}, resources=resources)
    released = run_synth(path, "-pkey=#one").stack
    for block in released.resources(SERVER).values():
        del block["metadata"]
    (released.folder / "cdk.tf.json").write_text(json.dumps(released.json))
    terraform = project.terraform(released.folder)
    terraform.apply()

    run_synth(path, "-pkey=#one")
    assert actions(terraform.plan()) == {f"{SERVER}.etcd__{n}": ["update"] for n in range(3)}
    assert hostspread.guard(released.folder / "plan.json", offline=True).findings == ()

    run_synth(path, "-pkey=#two")
    terraform.plan()
    report = hostspread.guard(released.folder / "plan.json", offline=True)
    assert "too-few-up" in [finding.rule for finding in report.findings]
    assert [(pool.name, pool.needed) for pool in report.pools] == [("main/etcd", 2)]
