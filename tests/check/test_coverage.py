"""`fits` rests on no assumption that would change it: about Nova's filters, other stacks or an image."""

import json

import pytest

from hostspread import check
from tests.support.checking import GROUP, chain, cloud, group, only, server, write

WINDOWS_HOSTS = {"windows": {"hosts": ["h0", "h1"], "metadata": {"os_type": "windows"}}}


@pytest.mark.parametrize(
    ("metadata", "suggested"),
    [
        ({"os_type": "windows"}, "AggregateImagePropertiesIsolation"),
        ({"trait:CUSTOM_LICENSED": "required"}, "enable_isolated_aggregate_filtering"),
        ({"filter_tenant_id": "another"}, "AggregateMultiTenancyIsolation"),
    ],
)
def test_a_filter_that_the_aggregates_suggest_is_doubted_until_it_is_confirmed(run, metadata, suggested):
    confirmed = cloud("a", "a", "a", aggregates={"kept": {"hosts": ["h0", "h1"], "metadata": metadata}})
    report = run(confirmed | {"config_is_assumed": True}, chain(3), {"g": group()})
    assert report.verdict == "unknown" and suggested in only(report, "assumed-config").summary
    assert run(confirmed, chain(3), {"g": group()}).verdict == "fits"


def test_a_filter_that_would_change_nothing_is_not_doubted(run):
    assumed = cloud("a", "a", "a", aggregates=WINDOWS_HOSTS, config_is_assumed=True)
    assert run(assumed, {"one": server()}).verdict == "fits"


def stacks(folder, **bodies):
    """Each is the servers, the groups and the provider's settings."""
    for name, (servers, groups, provider) in bodies.items():
        (own := folder / "stacks" / name).mkdir(parents=True)
        write(own, {f"{name}_{key}": body for key, body in servers.items()}, groups)
        (own / "provider.tf.json").write_text(json.dumps({"provider": {"openstack": [provider]}}))
    return folder


@pytest.mark.parametrize(
    ("inventory", "rule"),
    [
        (cloud(*"aaaa", quotas={"nova": {"instances": 10}}), "quota-exceeded"),
        (cloud(*"aa"), "too-little-capacity"),
    ],
)
def test_stacks_share_the_quota_and_the_hosts_of_their_project(tmp_path, inventory, rule):
    six = {"web": server(count=6)}
    report = check(stacks(tmp_path / "one", a=(six, {}, {}), b=(six, {}, {})), inventory)
    assert report.verdict == "impossible" and "stacks a" in only(report, rule).summary
    apart = stacks(tmp_path / "two", a=(six, {}, {"cloud": "staging"}), b=(six, {}, {"cloud": "prod"}))
    assert check(apart, inventory).verdict == "fits"


def test_stacks_share_a_group_that_exists(tmp_path):
    member = {"db": server(scheduler_hints=[{"group": "6f1c"}], count=2)}
    inventory = cloud(*"aaa", server_groups={"6f1c": {"policy": "anti-affinity"}}, servers=[])
    report = check(stacks(tmp_path, a=(member, {}, {}), b=(member, {}, {})), inventory, parallelism=1)
    assert report.verdict == "impossible" and only(report, "too-few-hosts")


@pytest.mark.parametrize(("hosts", "verdict"), [("aaa", "impossible"), ("aaaa", "fits")])
def test_a_stack_may_join_the_group_of_another(tmp_path, hosts, verdict):
    joining = {"db": server(scheduler_hints=[{"group": f"${{data.{GROUP}.g.id}}"}], count=2)}
    stacks(tmp_path, a=({"db": server(group="g", count=2)}, {"g": group()}, {}), b=(joining, {}, {}))
    (tmp_path / "stacks/b/data.tf.json").write_text(json.dumps({"data": {GROUP: {"g": {"name": "g"}}}}))
    assert check(tmp_path, cloud(*hosts, server_groups={}), parallelism=1).verdict == verdict


def test_groups_of_one_address_in_two_stacks_are_two_groups(tmp_path):
    own = {"db": server(group="g", count=2)}, {"g": group()}, {}
    assert check(stacks(tmp_path, a=own, b=own), cloud(*"aa"), parallelism=1).verdict == "fits"
