"""Real plans and real inventories feed `check`."""

import json
import shutil

from hostspread import Instance, Network, ServerGroup, ServerPool, Subnet, check
from hostspread.cloud.api import Api
from tests.support.checking import only, rules, server, write
from tests.support.commands import hostspread
from tests.support.project import new_project
from tests.support.stacks import synthesize
from tools.steps import ROOT

EXAMPLE = ROOT / "examples/inventory.yaml"


def take(project, path, *, admin):
    words = ["--project", project.name] if admin else []
    hostspread("inventory", "-o", path, *words, env=project.admin_env if admin else project.env)
    return path


def test_plans_of_modules_before_and_after_a_deployment(project, tmp_path):
    folder = shutil.copytree(ROOT / "tests/terraform/modular", tmp_path / "modular")
    terraform = project.terraform(folder)

    def planned(inventory, *variables, **options):
        terraform.plan(*(f"-var={each}" for each in variables))
        return check(folder / "plan.json", inventory, **options)

    assert planned(EXAMPLE).verdict == "fits"
    assert only(planned(EXAMPLE, "size=3"), "group-race").place.startswith('module.pool["az1"]')
    assert check(folder / "plan.json", EXAMPLE, parallelism=1).verdict == "fits"
    assert "az1 needs 4 separate hosts in az1" in str(planned(EXAMPLE, "size=4"))
    hidden = planned(EXAMPLE, "hidden=1")
    assert hidden.verdict == "unknown"
    assert only(hidden, "unknown-value").place == "openstack_compute_instance_v2.hidden[0]"

    terraform.apply()
    project.set_quotas("nova", instances=4)
    live = take(project, tmp_path / "live.yaml", admin=True)
    assert planned(live, "size=3").verdict == "fits"
    assert check(folder / "plan.json", EXAMPLE).verdict == "fits"
    assert {"too-few-hosts", "quota-exceeded"} <= rules(planned(live, "size=4"))
    assert "too-few-hosts" in rules(check(folder / "plan.json", EXAMPLE))
    replaced = planned(live, "user_data=second")
    assert replaced.verdict == "fits"
    assert {(need.net, need.peak) for need in replaced.stacks[0].quotas if need.place is None} == {(0, 0)}


def test_inventories_of_an_administrator_and_a_tenant(project, tmp_path):
    def build(stack):
        subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
        apart = ServerGroup(stack, "apart", policy="anti-affinity")
        ServerPool(stack, "db", subnet=subnet, flavor="m1.large", image="linux", count=2, server_group=apart)
        Instance(stack, "bastion", subnet=subnet, flavor="m1.small", image="linux")

    stack = synthesize(tmp_path, build)
    before = json.loads(take(project, tmp_path / "before.json", admin=False).read_text())
    assert before["unknown"] == ["hosts", "aggregates"]
    report = check(stack.folder, before)
    assert (report.verdict, only(report, "missing-fact").severity) == ("unknown", "warning")

    project.terraform(stack.folder).apply()
    after = json.loads(take(project, tmp_path / "after.json", admin=True).read_text())
    assert after["hosts"].keys() == project.lab.hosts.keys()
    for need in report.stacks[0].quotas:
        service, name = need.name.split(".")
        grown = after["quotas"][service][name]["used"] - before["quotas"][service][name]["used"]
        assert need.place or need.net <= grown <= need.peak, need

    # With every quota used up, the same stack still fits: nothing of it is counted twice.
    for limits in after["quotas"].values():
        limits |= {name: each | {"limit": each["used"]} for name, each in limits.items() if each["used"]}
    assert after["holds"]["security_groups"][f"{stack.folder.name}-db"] == 2
    assert after["holds"]["ports"][f"{stack.folder.name}-bastion"] == 0
    again = check(stack.folder, after)
    assert (again.verdict, only(again, "already-deployed").severity) == ("fits", "info")


def test_lists_are_read_to_their_last_page(project):
    api = Api(project.admin)
    lists = {
        ("compute", "/flavors/detail", "flavors"): project.lab.topology["flavors"],
        ("compute", "/os-hypervisors/detail", "hypervisors"): project.lab.hosts,
        ("image", "/images", "images"): project.lab.topology["images"],
        ("block_storage", "/types", "volume_types"): project.lab.topology["volume_types"],
    }
    for where, expected in lists.items():
        names = [each.get("name") or each.get("hypervisor_hostname") for each in api.items(*where, limit=1)]
        assert set(expected) <= set(names)
    for number in range(3):
        project.cloud.network.create_network(name=f"n{number}")
    assert len(list(api.items("network", "/networks", "networks", limit=1, project_id=project.id))) >= 3


def test_wrong_credentials_are_bad_input(project):
    result = hostspread("inventory", env=project.env | {"OS_PASSWORD": "not-the-password"}, status=2)
    assert "wrong-credentials" in result.stderr
    assert "not-the-password" not in result.output


def test_an_administrator_reads_another_project_and_a_tenant_cannot(lab, project):
    with new_project(lab) as other:
        other.cloud.network.create_network(name="theirs")
        apart = other.cloud.compute.create_server_group(name="apart", policy="anti-affinity")
        project.cloud.compute.create_server_group(name="ours", policy="anti-affinity")
        other.cloud.compute.create_server(
            name="member",
            flavor_id=other.cloud.compute.find_flavor("m1.small").id,
            image_id=other.cloud.image.find_image("linux").id,
            networks="none",
            scheduler_hints={"group": apart.id},
        )
        for name in "data", "twin", "twin":
            other.cloud.block_storage.create_volume(name=name, size=3)
        words = ["inventory", "--format=json", "--project", other.name]
        found = hostspread(*words, env=project.admin_env).json
        assert (found["project"], found["existing"]["networks"]) == (other.id, ["theirs"])
        assert found["existing"]["server_groups"] == ["apart"]
        assert found["holds"]["volumes"] == {"data": 3}
        assert "only an administrator" in hostspread(*words, env=project.env, status=2).stderr


def test_an_inventory_holds_only_what_its_project_can_use(project, tmp_path):
    compute, glance, name = project.admin.compute, project.admin.image, project.name
    snapshot = [{"boot_index": 0, "source_type": "snapshot", "destination_type": "volume", "volume_size": 7}]
    flavors = [
        compute.create_flavor(name=f"{name}-{which}", vcpus=1, ram=512, disk=0, is_public=False)
        for which in ("ours", "theirs")
    ]
    try:
        compute.flavor_add_tenant_access(flavors[0], project.id)
        options = {
            "data": bytes(8),
            "disk_format": "raw",
            "container_format": "bare",
            "validate_checksum": False,
        }
        glance.create_image(f"{name}-snapshot", block_device_mapping=json.dumps(snapshot), **options)
        project.admin.load_balancer.update_quota(project.id, members=2)
        named, whole = take(project, tmp_path / "named.yaml", admin=True), tmp_path / "whole.yaml"
        hostspread("inventory", "-o", whole, env=project.admin_env)
    finally:
        for flavor in flavors:
            compute.delete_flavor(flavor)

    def checked(inventory, flavor, **others):
        guest = server(flavor_name=f"{name}-{flavor}", image_name=f"{name}-snapshot")
        return check(write(tmp_path, {"a": guest}, **others), inventory)

    assert (fitting := checked(named, "ours")).verdict == "fits", fitting
    assert [need.total for need in fitting.stacks[0].quotas if need.name == "cinder.gigabytes"] == [7]
    assert (checked(named, "theirs").verdict, checked(whole, "theirs").verdict) == ("impossible", "unknown")
    members = {"m": {"count": 3, "pool_id": "p", "address": "10.0.0.${count.index + 2}", "protocol_port": 80}}
    assert "Octavia quota member" in str(checked(named, "ours", openstack_lb_member_v2=members))
