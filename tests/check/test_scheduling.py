"""Verdicts with an inventory."""

import json

import pytest

from hostspread import check
from hostspread.model.extra_specs import matches
from hostspread.model.intent import STACK
from tests.support.checking import SERVER, VOLUME, chain, cloud, group, only, rules, server, write

FILTERS = ["AggregateImagePropertiesIsolation", "AggregateInstanceExtraSpecsFilter"]
AGGREGATE = "openstack_compute_aggregate_v2"


def flavored(inventory, **specs):
    inventory["flavors"]["small"]["extra_specs"] = {key.replace("__", ":"): v for key, v in specs.items()}
    return inventory


def marked(**metadata_by_host):
    aggregates = {host: {"hosts": [host], "metadata": each} for host, each in metadata_by_host.items()}
    return cloud("a", "a", "a", aggregates=aggregates, extra_filters=FILTERS)


def test_more_workers_than_hosts_is_impossible_and_a_cap_is_offered(run):
    report = run(cloud("a", "a", "b"), chain(3, "a"), {"g": group()})
    finding = only(report, "too-few-hosts")
    assert report.verdict == "impossible"
    assert finding.summary == "g needs 3 separate hosts in a, but only 2 qualify"
    assert "max_server_per_host: 2" in finding.fix
    assert run(cloud("a", "a", "b"), chain(3, "a"), {"g": group(most=2)}).verdict == "fits"


def test_the_trail_shows_which_rule_removed_the_other_hosts(run):
    inventory = cloud(*"aaaaab", extra_filters=FILTERS)
    inventory["aggregates"] = {"fast": {"hosts": ["h0", "h1", "h2", "h5"], "metadata": {"ssd": "true"}}}
    inventory["hosts"]["h0"]["used"] = {"ram_mb": 7000}
    finding = only(run(flavored(inventory, ssd="true"), chain(3, "a"), {"g": group()}), "too-few-hosts")
    assert finding.place == f"{SERVER}.s0"
    trail = "6 hosts -> 5 in a -> 3 with ssd=true for flavor small -> 2 with 2048 MiB of RAM free"
    assert trail in finding.details


@pytest.mark.parametrize(
    ("host", "most"),
    [
        ({}, 4),
        ({"ram_mb": 8192}, 3),  # Nova reserves 512 MiB
        ({"ram_mb": 8192, "reserved": {"ram_mb": 0}}, 4),
        ({"ram_ratio": 1.5}, 6),
        ({"vcpus": 1, "cpu_ratio": 2}, 2),
        ({"used": {"DISK_GB": 150}}, 2),
        ({"ram_mb": 2047, "ram_ratio": 10}, 0),  # overcommit never lets one server exceed the host
        ({"max_unit": {"disk_gb": 19}}, 0),
        ({"step_size": {"vcpus": 2}}, 0),
        ({"enabled": False}, 0),
    ],
)
def test_capacity_follows_placement(run, host, most):
    inventory = cloud(hosts={"h": host})
    assert run(inventory, {"s": server(count=most)}).verdict == "fits"
    assert run(inventory, {"s": server(count=most + 1)}).verdict == "impossible"


@pytest.mark.parametrize("option", ["cpu_allocation_ratio", "initial_cpu_allocation_ratio"])
def test_a_ratio_in_novas_options_holds_for_hosts_that_give_none(run, option):
    config, servers = {"nova": {"DEFAULT": {option: 1.0}}}, {"s": server(count=3)}
    assert run(cloud(hosts={"h": {"vcpus": 2}}, config=config), servers).verdict == "impossible"
    assert run(cloud(hosts={"h": {"vcpus": 2, "cpu_ratio": 2}}, config=config), servers).verdict == "fits"


def test_booting_from_a_volume_drops_only_the_root_disk(run):
    inventory = cloud(hosts={"h": {"disk_gb": 3}})
    root = {"source_type": "volume", "destination_type": "volume", "uuid": f"${{{VOLUME}.root.id}}"}
    booted, volumes = {"s": server(image_name=None, block_device=root)}, {VOLUME: {"root": {"size": 20}}}
    inventory["flavors"]["small"] |= {"ephemeral_gb": 2, "swap_mb": 1}
    assert run(inventory, booted, **volumes).verdict == "fits"
    inventory["flavors"]["small"]["swap_mb"] = 1025
    assert run(inventory, booted, **volumes).verdict == "impossible"


def test_a_stranding_comes_with_a_sequence_and_an_ordering(run):
    report = run(cloud("a", "a"), {"big": server(flavor_name="large"), "x": server(), "y": server()})
    finding = only(report, "may-strand")
    assert (report.verdict, finding.severity, finding.place) == ("may-fail", "warning", f"{SERVER}.big")
    assert {line.split()[-1] for line in finding.details if "lands on" in line} == {"h0", "h1"}
    assert finding.fix == f"make {SERVER}.x, {SERVER}.y depend on {SERVER}.big"
    ordered = {"big": server(flavor_name="large"), "x": server(after="big"), "y": server(after="big")}
    assert run(cloud("a", "a"), ordered).verdict == "fits"


def test_it_is_an_error_when_the_simulation_strands_a_server(run):
    report = run(
        cloud("a", "a"), {"x": server(), "y": server(), "big": server(after="x y", flavor_name="large")}
    )
    finding = only(report, "may-strand")
    assert finding.severity == "error"
    assert finding.details[-1].endswith(f"{SERVER}.big is stranded")
    assert f"{SERVER}.big to h" in finding.fix


def test_it_is_no_error_where_the_weighers_pack_the_small_servers(run):
    packing = {"nova": {"filter_scheduler": {"ram_weight_multiplier": -100}}}
    servers = {"x": server(), "y": server(), "big": server(after="x y", flavor_name="large")}
    assert only(run(cloud("a", "a", config=packing), servers), "may-strand").severity == "warning"


def test_the_time_limit_ends_in_may_fail(tmp_path):
    target = write(tmp_path, {"x": server("a", count=2), "big": server(after="x", flavor_name="large")})
    assert check(target, cloud("a", "b"), time_limit=600).verdict == "fits"
    hurried = check(target, cloud("a", "b"), time_limit=1e-9)
    assert (hurried.verdict, only(hurried, "undecided").severity) == ("may-fail", "warning")


@pytest.mark.parametrize(
    ("policy", "verdict", "rule", "severity"),
    [
        ("anti-affinity", "may-fail", "group-race", "error"),
        ("affinity", "may-fail", "group-race", "error"),
        ("soft-anti-affinity", "fits", "soft-group-race", "warning"),
        ("soft-affinity", "fits", "soft-group-race", "warning"),
    ],
)
def test_members_that_are_created_together_race(run, policy, verdict, rule, severity):
    inventory, groups, together = cloud(*"aaaa"), {"g": group(policy)}, {"s": server("a", "g", count=3)}
    report = run(inventory, together, groups)
    assert (report.verdict, only(report, rule).severity) == (verdict, severity)
    for calm in run(inventory, together, groups, parallelism=1), run(inventory, chain(3), groups):
        assert calm.verdict == "fits"
        assert rule not in rules(calm)


def test_members_in_different_zones_do_not_race(run):
    assert run(cloud("a", "b"), {z: server(z, "g") for z in "ab"}, {"g": group()}).verdict == "fits"


def test_affinity_needs_one_host_for_all(run):
    groups = {"g": group("affinity")}
    assert only(run(cloud("a", "a"), chain(5), groups), "affinity-impossible")
    assert run(None, chain(2, "a", "b"), groups).verdict == "impossible"
    uneven = cloud(hosts={"roomy": {}, "tight": {"ram_mb": 4096}})
    assert run(uneven, chain(2), groups).verdict == "may-fail"


def test_a_group_that_fills_its_hosts_cannot_move(run):
    assert "no-spare-host" in rules(run(cloud(*"aa"), chain(2), {"g": group()}))
    assert "no-spare-host" not in rules(run(cloud(*"aaa"), chain(2), {"g": group()}))


@pytest.mark.parametrize(
    ("offered", "wanted", "result"),
    [
        ("a", "a", True),
        ("a", "A", False),
        ("a", "a,b", False),
        ("b", "<or> a <or> b", True),
        ("<or>", "<or> a <or> b", False),
        ("5", "= 4", True),
        ("5", "== 4", False),
        ("5", "<= 5.0", True),
        ("5", "> 4", False),
        ("b", "s> a", True),
        ("nvme-ssd", "<in> ssd", True),
        ("aes mmx", "<all-in> aes sse", False),
    ],
)
def test_extra_spec_operators(offered, wanted, result):
    assert matches(offered, wanted) is result


def test_aggregate_filters_act_only_when_enabled(run):
    inventory = flavored(marked(h0={"kind": "x, y"}), aggregate_instance_extra_specs__kind="y", hw__rng="x")
    assert run(inventory, {"s": server(count=4)}).verdict == "fits"
    assert run(inventory, {"s": server(count=5)}).verdict == "impossible"
    assert run(inventory | {"extra_filters": []}, {"s": server(count=5)}).verdict == "fits"


def test_any_is_not_a_wildcard(run):
    inventory = marked(h0={"os_type": "windows"}, h1={"os_type": "any"}, h2={"os_type": "any"})
    assert (
        only(run(inventory, {"s": server()}), "no-host").details[-1].endswith("os_type=linux of image linux")
    )
    assert rules(run(inventory, {"s": server(image_name="windows")})) == set()


def test_traits_and_isolated_aggregates(run):
    inventory = marked(h0={"trait:CUSTOM_X": "required"})
    inventory["hosts"]["h0"]["traits"] = ["CUSTOM_X"]
    assert run(inventory, {"s": server(count=9)}).verdict == "fits"
    inventory["config"] = {"nova": {"scheduler": {"enable_isolated_aggregate_filtering": True}}}
    assert run(inventory, {"s": server(count=9)}).verdict == "impossible"
    inventory["images"]["linux"]["trait:CUSTOM_X"] = "required"
    assert [run(inventory, {"s": server(count=n)}).verdict for n in (4, 5)] == ["fits", "impossible"]


def test_leaks(run):
    licensed = marked(h0={"os_type": "windows"})
    assert only(run(licensed, {"s": server(image_name="windows")}), "windows-leak").details == ("h1, h2",)
    gpus = marked(h0={"node_type": "gpu"}, h1={"node_type": "general"})
    assert only(run(gpus, {"s": server()}), "gpu-leak").details == ("h0",)
    for node_type in "general", "gpu":
        assert rules(run(flavored(gpus, node_type=node_type), {"s": server()})) == set()


def test_a_multiplier_can_defeat_a_soft_policy(run):
    inventory, groups = marked(h0={"ram_weight_multiplier": "-2000"}), {"g": group("soft-anti-affinity")}
    assert (
        "ram_weight_multiplier=-2000"
        in only(run(inventory, chain(2), groups), "soft-policy-defeated").summary
    )
    inventory["config"] = {"nova": {"filter_scheduler": {"soft_anti_affinity_weight_multiplier": 5000}}}
    assert "soft-policy-defeated" not in rules(run(inventory, chain(2), groups))


@pytest.mark.parametrize(
    "specs",
    [
        {"hw__numa_nodes": "2"},
        {"hw__cpu_policy": "dedicated"},
        {"pci_passthrough__alias": "a100:1"},
        {"resources__VGPU": "1"},
        {"capabilities__cpu_info__vendor": "Intel"},
        {"trait__HW_CPU_X86_AVX2": "required"},
    ],
)
def test_what_is_not_modelled_is_never_fits(run, specs):
    assert run(flavored(cloud("a"), **specs), {"s": server()}).verdict == "unknown"
    assert run(flavored(cloud("a"), **specs), {"s": server(count=5)}).verdict == "impossible"


def test_filters_and_hints_outside_the_model(run):
    assert run(cloud("a", extra_filters=["NUMATopologyFilter"]), {"s": server()}).verdict == "fits"
    assert run(cloud("a", extra_filters=["NumInstancesFilter"]), {"s": server()}).verdict == "unknown"
    by_tenant = {"nova": {"scheduler": {"limit_tenants_to_placement_aggregate": True, "max_attempts": 5}}}
    assert run(cloud("a", config=by_tenant), {"s": server()}).verdict == "unknown"
    hinted = {"s": server(scheduler_hints={"different_host": ["id"]})}
    assert rules(run(cloud("a"), hinted)) == {"ignored-hint"}
    assert run(cloud("a", extra_filters=["DifferentHostFilter"]), hinted).verdict == "unknown"


@pytest.mark.parametrize(
    ("arguments", "rule", "words"),
    [
        ({"flavor_name": "smal"}, "unknown-name", "did you mean 'small'"),
        ({"image_name": "Linux"}, "unknown-name", "did you mean 'linux'"),
        ({"availability_zone": "z"}, "unknown-name", "no availability zone 'z'"),
        ({"image_name": "hungry"}, "below-image-minimum", "4096 MiB"),
        ({"image_name": "bulky"}, "below-image-minimum", "40 GiB"),
        ({"flavor_name": "diskless"}, "needs-boot-volume", "no disk"),
        ({"network": {"name": "privat"}, "network_mode": None}, "unknown-name", "did you mean 'private'"),
    ],
)
def test_what_the_api_refuses(run, arguments, rule, words):
    inventory = cloud("a", networks=[{"name": "private"}])
    inventory["images"] |= {"hungry": {"min_ram": 4096}, "bulky": {"min_disk": 40}}
    inventory["flavors"]["diskless"] = {"vcpus": 1, "ram_mb": 512, "disk_gb": 0}
    report = run(inventory, {"s": server(**arguments)})
    assert (report.verdict, rules(report)) == ("impossible", {rule})
    assert words in str(report)


@pytest.mark.parametrize(
    ("indexes", "verdict"),
    [
        ([0], "fits"),
        ([None, -1, -1], "fits"),
        ([1, 0], "fits"),
        ([0, None], "impossible"),
        ([-1], "impossible"),
        ([0, 2], "impossible"),
    ],
)
def test_boot_indexes_count_up_from_zero(run, indexes, verdict):
    blank = {"source_type": "blank", "destination_type": "volume", "volume_size": 1}
    devices = [blank | {"boot_index": index} for index in indexes]
    assert run(cloud("a"), {"s": server(block_device=devices)}).verdict == verdict


@pytest.mark.parametrize(
    "devices", ["${x.y.z}", {"source_type": "image", "uuid": "${x.y.z}", "destination_type": "${x.y.z}"}]
)
def test_unknown_block_devices_prove_nothing_about_the_local_disk(run, devices):
    inventory = cloud(hosts={"h": {"disk_gb": 1}})
    inventory["flavors"]["diskless"] = {"vcpus": 1, "ram_mb": 512, "disk_gb": 0}
    for flavor in "small", "diskless":
        assert run(inventory, {"s": server(flavor_name=flavor, block_device=devices)}).verdict == "unknown"


def test_images_that_share_a_name_need_a_data_source_that_picks_one(tmp_path):
    inventory = cloud("a", images={key: {"id": key, "name": "linux"} for key in ("old", "new")})
    assert check(write(tmp_path, {"s": server()}), inventory).verdict == "unknown"
    write(tmp_path, {"s": server(image_name=None, image_id="${data.openstack_images_image_v2.i.id}")})
    newest = {"data": {"openstack_images_image_v2": {"i": {"name": "linux", "most_recent": True}}}}
    (tmp_path / "data.tf.json").write_text(json.dumps(newest))
    assert check(tmp_path, inventory).verdict == "fits"


def test_pinned_cpus_are_not_counted_as_shared_ones(run):
    def pinned_only():
        return cloud(hosts={"h": {"vcpus": 0, "resources": {"PCPU": 8}}})

    by_image = pinned_only() | {"images": {"linux": {"hw_cpu_policy": "dedicated"}}}
    for inventory in by_image, flavored(pinned_only(), resources__PCPU="1"):
        assert run(inventory, {"s": server()}).verdict == "unknown"


def test_a_stack_can_rename_its_own_zone_but_not_take_anothers_host(run):
    inventory = cloud(None, aggregates={"rack": {"hosts": ["h0"], "metadata": {"availability_zone": "old"}}})
    for name, verdict in ("rack", "fits"), ("other", "impossible"):
        late = server("new", depends_on=[f"{AGGREGATE}.{name}"])
        assert (
            run(inventory, {"s": late}, **{AGGREGATE: {name: {"hosts": ["h0"], "zone": "new"}}}).verdict
            == verdict
        )


def test_a_policy_whose_filter_is_off_cannot_boot(run):
    inventory = cloud("a", config={"nova": {"filter_scheduler": {"enabled_filters": "ComputeFilter"}}})
    assert only(run(inventory, chain(1), {"g": group()}), "policy-disabled")


def test_a_stacks_own_aggregates_and_flavors_count(run):
    types = {
        AGGREGATE: {"mine": {"hosts": ["h0"], "metadata": {"kind": "mine"}}},
        "openstack_compute_flavor_v2": {
            "f": {"vcpus": 1, "ram": 4096, "disk": 1, "extra_specs": {"kind": "mine"}}
        },
    }
    early = server(flavor_name=None, flavor_id="${openstack_compute_flavor_v2.f.id}")
    late = early | {"depends_on": [f"{AGGREGATE}.mine"]}
    verdicts = [run(marked(), {"s": late | {"count": count}}, **types).verdict for count in (2, 3)]
    assert verdicts == ["fits", "impossible"]
    assert only(run(marked(), {"s": early}, **types), "aggregate-race")


def deployed(*hosts, **keys):
    residents = [{"name": f"s{n}", "host": h, "flavor": "small", "group": "id"} for n, h in enumerate(hosts)]
    groups = {"id": {"name": "g", "policy": "anti-affinity"}}
    return cloud(*"aaa", servers=residents, server_groups=groups, **keys)


def test_servers_that_exist_are_not_counted_twice(run):
    quotas = {"nova": {"instances": {"limit": 3, "used": 2}, "server_groups": {"limit": 1, "used": 1}}}
    report = run(deployed("h0", "h1", quotas=quotas), chain(3), {"g": group()})
    assert report.verdict == "fits"
    assert {(need.total, need.net) for need in report.stacks[0].quotas if need.name == "nova.instances"} == {
        (3, 1)
    }
    assert only(run(deployed("h0", "h1"), chain(4), {"g": group()}), "too-few-hosts")


def test_a_group_given_by_id_brings_its_members(run):
    joining = {"new": server(scheduler_hints={"group": "id"})}
    assert run(deployed("h0", "h1"), joining).verdict == "fits"
    assert run(deployed("h0", "h1", "h2"), joining).verdict == "impossible"
    assert run(cloud("a"), joining).verdict == "unknown"
    for members in None, [{"name": "s0", "flavor": "small", "group": "id"}]:
        report = run(deployed() | {"servers": members}, joining)
        assert only(report, "missing-fact").summary.startswith("where the other members of g run")


def test_a_server_that_exists_does_not_need_its_image(run):
    inventory, retired = (
        deployed("h0", images={"linux": {"id": "new"}}),
        {"image_name": None, "image_id": "old"},
    )
    assert run(inventory, chain(1, **retired), {"g": group()}).verdict == "fits"
    assert only(run(inventory, chain(2, **retired), {"g": group()}), "unknown-name").place == f"{SERVER}.s1"


def test_a_resize_cannot_shrink_the_disk(run):
    inventory = deployed("h0")
    inventory["flavors"]["slim"] = {"vcpus": 2, "ram_mb": 4096, "disk_gb": 10}
    assert only(run(inventory, chain(1, flavor_name="slim"), {"g": group()}), "disk-shrinks")


def test_a_resize_needs_another_host(run):
    bigger = chain(1, flavor_name="large")
    assert run(deployed("h0"), bigger, {"g": group()}).verdict == "fits"
    assert run(deployed("h0", "h1", "h2"), bigger, {"g": group()}).verdict == "impossible"


def test_a_named_host_is_the_only_one(run):
    inventory = cloud("a", "a")
    servers = {f"s{n}": server("a:h1") for n in range(5)}
    assert run(inventory, dict(list(servers.items())[:4])).verdict == "fits"
    assert run(inventory, servers).verdict == "impossible"


def test_a_forbidden_trait_rules_a_host_out(run):
    inventory = flavored(cloud("a", "a"), trait__CUSTOM_SLOW="forbidden")
    inventory["hosts"]["h0"]["traits"] = ["CUSTOM_SLOW"]
    assert "1 without CUSTOM_SLOW" in str(only(run(inventory, chain(2), {"g": group()}), "too-few-hosts"))


def test_a_numeric_operator_on_text_stops_novas_scheduler(run):
    report = run(flavored(marked(h0={"speed": "fast"}), speed=">= 3"), {"s": server()})
    assert (report.verdict, only(report, "bad-extra-spec").severity) == ("may-fail", "error")


def test_a_key_pair_must_be_among_those_that_exist(run):
    inventory = cloud("a", existing={"key_pairs": ["ops"]})
    assert run(inventory, {"s": server(key_pair="ops")}).verdict == "fits"
    assert "'ops'" in only(run(inventory, {"s": server(key_pair="opps")}), "unknown-name").fix


def test_a_quota_may_come_from_the_services_configuration(run):
    inventory = cloud("a", quotas={}, config={"nova": {"quota": {"instances": 1}}})
    assert "instances" in only(run(inventory, {"a": server(), "b": server()}), "quota-exceeded").summary


def test_an_images_architecture_needs_the_hosts(run):
    inventory = cloud("a", images={"linux": {"hw_architecture": "x86_64"}})
    assert run(inventory, {"s": server()}).verdict == "unknown"
    inventory["hosts"]["h0"]["architecture"] = "amd64"
    assert run(inventory, {"s": server()}).verdict == "fits"


def test_a_member_that_left_the_configuration_may_still_hold_its_host(run):
    resident = {"name": "gone", "host": "h0", "flavor": "large", "stack": "prod"}
    new = server(metadata={STACK: "prod"})
    assert run(cloud("a", servers=[resident]), {"s": new}).verdict == "may-fail"
    assert run(cloud("a", servers=[resident | {"stack": "other"}]), {"s": new}).verdict == "impossible"


def test_a_server_in_no_pool_is_found_by_its_stack_too(run):
    inventory = cloud("a", servers=[{"name": "s", "host": "h0", "flavor": "large", "stack": "prod"}])
    assert run(inventory, {"s": server(flavor_name="large", metadata={STACK: "prod"})}).verdict == "fits"
    assert (
        run(inventory, {"s": server(flavor_name="large", metadata={STACK: "test"})}).verdict == "impossible"
    )
