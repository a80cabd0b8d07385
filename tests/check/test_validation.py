"""What is refused from the configuration alone is found in anyone's Terraform, and the lab refuses it too."""

import json

import pytest

from hostspread import check
from tests.check.refusals import CASES, LAB_SAYS, guest, id_of, port, subnet, write
from tests.lab.layout import default_topology
from tests.support.checking import only, rules
from tests.support.planning import VOLUME, change, plan


def checked(folder, resources, **inventory):
    return check(write(folder, resources), default_topology() | inventory, parallelism=1)


def test_the_base_fits(tmp_path):
    assert checked(tmp_path, {"server.x": guest()}).verdict == "fits"


@pytest.mark.parametrize("words", CASES)
def test_a_refusal_is_found(tmp_path, words):
    report = checked(tmp_path, CASES[words])
    assert report.verdict == "impossible" and words.rstrip(".") in str(report), report


@pytest.mark.long
@pytest.mark.parametrize("words", CASES)
def test_the_lab_refuses_it_for_the_same_reason(project, tmp_path, words):
    terraform = project.terraform(write(tmp_path, {}))
    terraform.apply()
    write(tmp_path, CASES[words])
    assert LAB_SAYS[words] in " ".join(terraform.apply(status=1).stderr.split())


def test_a_fixed_address_races_unless_the_others_wait_for_it(tmp_path):
    fixed = {"port.fixed": port("10.0.0.5")}
    racing = checked(tmp_path, fixed | {"port.x": port()})
    assert (racing.verdict, only(racing, "address-race").place) == (
        "may-fail",
        "openstack_networking_port_v2.fixed",
    )
    waiting = port(description=id_of("port", "fixed"))
    assert checked(tmp_path, fixed | {"port.x": waiting}).verdict == "fits"


def test_a_subnet_that_leaves_nothing_for_dhcp_may_fail(tmp_path):
    report = checked(tmp_path, {"subnet.x": subnet("10.1.0.0/29"), "port.x": port(on="x", count=5)})
    assert report.verdict == "may-fail" and "subnet-full" in rules(report)


def test_a_volume_type_by_id_would_never_settle(tmp_path):
    types = {"fast": {"id": "1234"}}
    report = checked(tmp_path, {"volume.x": {"size": 1, "volume_type": "1234"}}, volume_types=types)
    assert only(report, "volume-type-by-id").fix == "give the type's name, fast"


@pytest.mark.parametrize(("online", "verdict"), [(None, "impossible"), (True, "fits")])
def test_an_attached_volume_grows_only_if_that_is_enabled(tmp_path, online, verdict):
    volume = {"id": "v", "size": 1, "attachment": [{"instance_id": "s"}], "enable_online_resize": online}
    (tmp_path / "plan.json").write_text(
        json.dumps(plan(change(f"{VOLUME}.data", "update", volume, volume | {"size": 2})))
    )
    assert check(tmp_path / "plan.json", default_topology()).verdict == verdict


def test_octavias_quota_counts(tmp_path):
    balancers = {"balancer.x": {"vip_subnet_id": id_of("subnet"), "count": 3}}
    report = checked(tmp_path, balancers, quotas={"octavia": {"load_balancer": 2}})
    assert (
        only(report, "quota-exceeded").summary == "Octavia quota load_balancer: needs 3, but the limit is 2"
    )
