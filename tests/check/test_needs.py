"""Hosts, survival and quota: what `check` says with or without an inventory."""

import pytest

from hostspread import check
from tests.support.checking import GROUP, VOLUME, chain, cloud, group, only, rules, server, write

QUORUM = {"hostspread:stack": "prod", "hostspread:pool": "db", "hostspread:min_up": "majority"}
ROUTER = "openstack_networking_router_v2"


def needs(report):
    return {need.name: need.total for need in report.stacks[0].quotas}


def on_volumes(compute_zones, storage_zones):
    servers = chain(len(compute_zones), *compute_zones, metadata=QUORUM, image_name=None)
    for name, member in servers.items():
        member["block_device"] = {"source_type": "volume", "uuid": f"${{{VOLUME}.{name}.id}}"}
    volumes = {n: {"size": 10, "availability_zone": z} for n, z in zip(servers, storage_zones, strict=True)}
    return {"servers": servers, "groups": {"g": group()}, VOLUME: volumes}


def test_hosts_needed_in_each_zone(run):
    report = run(None, chain(7, "a", "b"), {"g": group(most=2)})
    assert report.verdict == "unknown"
    assert not report.errors
    assert [(each.zone, each.to_boot, each.to_move) for each in report.stacks[0].hosts_needed] == [
        ("a", 2, 3),
        ("b", 2, 3),
    ]


@pytest.mark.parametrize(
    ("count", "zones", "policy", "after_host", "after_zone"),
    [
        (3, "abc", group(), 2, 2),
        (3, "", group(), 2, 0),  # on a cloud of three zones, nothing spreads them
        (3, "", group("soft-anti-affinity"), 0, 0),
        (3, "abc", group("soft-anti-affinity"), 2, 2),
        (5, "ab", group(), 4, 2),
        (6, "ab", group(most=2), 4, 3),
    ],
)
def test_only_hard_policies_and_pinned_zones_count(run, count, zones, policy, after_host, after_zone):
    report = run(None, chain(count, *zones, metadata=QUORUM), {"g": policy})
    (pool,) = report.stacks[0].pools
    assert (pool.after_host_loss, pool.after_zone_loss, pool.needed) == (
        after_host,
        after_zone,
        count // 2 + 1,
    )
    assert ("host-loss" in rules(report)) == (after_host < pool.needed)
    assert ("zone-loss" in rules(report)) == (after_zone < pool.needed)


def test_it_says_which_zone_losses_are_survived(run):
    report = run(None, chain(5, "a", "b", metadata=QUORUM), {"g": group()})
    assert report.stacks[0].pools[0].by_lost_zone == {"a": 2, "b": 3}
    assert only(report, "zone-loss").summary == "losing a may leave db 2 of 5, below its quorum of 3"


@pytest.mark.parametrize("storage", [["nova"] * 3, [None] * 3])
def test_a_shared_storage_zone_counts_against_a_pool(run, storage):
    report = run(None, **on_volumes("abc", storage))
    assert report.stacks[0].pools[0].after_zone_loss == 0
    assert {"shared-storage-zone", "zone-loss"} <= rules(report)
    assert rules(run(None, **on_volumes("abc", "xyz"))) == {"no-inventory"}


def test_a_root_volume_in_another_zone_than_its_server(run):
    crossed = on_volumes("ab", "ba")
    assert "volume-in-other-zone" in rules(run(cloud("a", "b"), **crossed))
    strict = cloud("a", "b", config={"nova": {"cinder": {"cross_az_attach": False}}})
    assert run(strict, **crossed).verdict == "impossible"
    assert run(strict, **on_volumes("ab", "ab")).verdict == "fits"


def test_storage_zones_have_names_of_their_own(run):
    inventory = cloud("a", "b", volume_zones=["ceph-a", "ceph-b"])
    assert "the cloud has no volume zone 'a'" in str(run(inventory, **on_volumes("ab", "ab")))
    assert run(inventory, **on_volumes("ab", ["ceph-a", "ceph-b"])).verdict == "fits"


def test_the_eleventh_member_of_a_soft_group_exceeds_its_quota(run):
    groups = {"g": group("soft-anti-affinity")}
    assert run(cloud(*"aaaa"), chain(10), groups).verdict == "fits"
    finding = only(run(cloud(*"aaaa"), chain(11), groups), "quota-exceeded")
    assert finding.summary == "Nova quota server_group_members: needs 11, but OpenStack's default is 10"
    assert finding.place == f"{GROUP}.g"
    above = [
        each.summary for each in run(None, chain(11), groups).findings if each.rule == "above-default-quota"
    ]
    assert [summary.split()[2] for summary in above] == ["instances:", "server_group_members:"]


def test_quota_across_the_three_services(run):
    root = {"source_type": "image", "destination_type": "volume", "uuid": "id", "volume_size": 30}
    types = {
        "openstack_networking_secgroup_v2": {"plain": {}, "bare": {"delete_default_rules": True}},
        "openstack_networking_secgroup_rule_v2": {"rule": {"count": 3}},
        "openstack_networking_port_v2": {"port": {}},
        "openstack_networking_floatingip_v2": {"ip": {}},
        VOLUME: {"data": {"size": 100}},
    }
    networks = [{"name": "net"}, {"port": "${openstack_networking_port_v2.port.id}"}]
    assert needs(run(cloud("a"), {"s": server(count=2, network=networks, block_device=root)}, **types)) == {
        "nova.instances": 2,
        "nova.cores": 2,
        "nova.ram": 4096,
        "neutron.port": 3,
        "neutron.floatingip": 1,
        "neutron.security_group": 2,
        "neutron.security_group_rule": 5,
        "cinder.volumes": 3,
        "cinder.gigabytes": 160,
        "cinder.per_volume_gigabytes": 100,
    }


def made_by_nova(**arguments):
    device = {"source_type": "image", "destination_type": "volume", "uuid": "id", "volume_size": 30}
    return {"s": server(image_name=None, block_device=device | arguments)}


def test_a_volume_with_no_size_is_refused(run):
    inventory = cloud("a", images={"linux": {"id": "id"}})
    for report in run(inventory, made_by_nova(volume_size=None)), run(inventory, {}, **{VOLUME: {"v": {}}}):
        assert report.verdict == "impossible" and "size" in only(report, "refused-request").summary


def test_a_volume_with_no_known_size_is_unknown(run):
    inventory, size = cloud("a", images={"linux": {"id": "id"}}), "${random_integer.x.result}"
    for report in (
        run(inventory, made_by_nova(volume_size=size)),
        run(inventory, {}, **{VOLUME: {"v": {"size": size}}}),
    ):
        assert report.verdict == "unknown"
        assert only(report, "unknown-value").summary.startswith("the volume's size is unknown")
        assert [need.name for need in report.stacks[0].quotas if not need.complete] == ["cinder.gigabytes"]


def test_a_volume_with_no_type_takes_the_quota_of_the_default_type(run):
    volumes = {VOLUME: {"plain": {"size": 30}, "typed": {"size": 30, "volume_type": "ssd"}}}
    inventory = cloud("a", quotas={"cinder": {"gigabytes_ssd": 50}})
    assert run(inventory, {}, **volumes).verdict == "fits"
    report = run(inventory | {"default_volume_type": "ssd"}, {}, **volumes)
    assert (
        only(report, "quota-exceeded").summary == "Cinder quota gigabytes_ssd: needs 60, but the limit is 50"
    )


def test_types_of_older_providers_take_quota_too(run):
    types = {
        "openstack_compute_floatingip_v2": {"ip": {}},
        "openstack_compute_secgroup_v2": {"web": {"rule": [{}, {}]}},
        "openstack_blockstorage_volume_v2": {"data": {"size": 5}},
    }
    assert needs(run(None, {}, **types)) == {
        "neutron.floatingip": 1,
        "neutron.security_group": 1,
        "neutron.security_group_rule": 4,
        "cinder.volumes": 1,
        "cinder.gigabytes": 5,
    }


def test_a_quota_that_the_same_apply_sets_is_unknown(run):
    routers = {ROUTER: {"r": {"count": 11}}}
    assert run(cloud("a"), {}, **routers).verdict == "impossible"
    assert run(cloud("a"), {}, **routers, openstack_networking_quota_v2={"q": {}}).verdict == "unknown"


def test_the_default_security_group_takes_quota(run):
    verdicts = [
        run(cloud("a"), {}, openstack_networking_secgroup_v2={"x": {"count": n}}).verdict for n in (9, 10)
    ]
    assert verdicts == ["fits", "impossible"]


def test_only_what_is_emitted_counts_and_one_finding_can_be_waived(run, tmp_path):
    inventory = cloud("a", quotas={"neutron": {"router": {"limit": 1, "used": 1}}})
    assert run(inventory, {"s": server()}).verdict == "fits"
    target = write(tmp_path, {}, **{ROUTER: {"r": {}}})
    assert check(target, inventory).errors
    waived = check(target, inventory, waivers={"quota-exceeded@neutron.router": "raised this morning"})
    assert not waived.errors
    assert "waived: raised this morning" in str(waived)


def test_a_tenants_inventory_checks_names_and_quota_but_not_hosts(run):
    tenant = cloud(hosts=None, zones=["a"], quotas={"nova": {"cores": {"limit": 4, "used": 2}}})
    assert [run(tenant, {"s": server("a", count=n)}).verdict for n in (2, 3)] == ["unknown", "impossible"]
    assert run(cloud("a", unknown=["quotas.nova"]), {"s": server()}).verdict == "unknown"
