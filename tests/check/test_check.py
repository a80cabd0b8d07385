import codecs
import copy
import json
import re
import sys
import zipfile
from random import Random

import pytest
import yaml
from attrs import evolve
from hypothesis import given, settings

from hostspread import InputError, check
from hostspread.cli.main import main
from hostspread.files import parse_documents, read_document
from hostspread.findings.rule_list import rules as declared_rules
from hostspread.placement.inventory.parsing import parse_inventory
from tests.check.test_planned import plan, running
from tests.support import commands
from tests.support.checking import chain, cloud, group, only, server, write
from tests.support.mutations import mutated
from tests.terraform.test_configuration import TYPICAL
from tools.steps import ROOT

EXAMPLE = ROOT / "examples/inventory.yaml"


@pytest.fixture
def app(tmp_path):
    """A cdktf.out with one stack that fits and one that cannot."""
    for name, count in ("good", 3), ("bad", 4):
        (folder := tmp_path / "stacks" / name).mkdir(parents=True)
        write(folder, chain(count, "az1", flavor_name="m1.small"), {"g": group()})
    return tmp_path


def test_each_stack_is_judged_by_itself_and_the_worst_counts(app, capsys):
    assert main(["check", str(app), "--inventory", str(EXAMPLE), "--format", "json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed["verdict"] == "impossible"
    assert {each["name"]: each["verdict"] for each in printed["stacks"]} == {
        "bad": "impossible",
        "good": "fits",
    }
    assert printed["findings"][0]["place"].startswith("bad: ")
    assert main(["check", str(app), "--inventory", str(EXAMPLE), "--waive", "too-few-hosts", "on order"]) == 0


def test_the_keys_of_the_json_are_as_released_and_in_the_manual(app, capsys):
    main(["check", str(app), "--format", "json"])
    printed, manual = json.loads(capsys.readouterr().out), (ROOT / "docs/check.md").read_text()
    stack = printed["stacks"][0]
    keys = [
        " ".join(each)
        for each in (printed, stack, *(stack[key][0] for key in ("hosts_needed", "pools", "quotas")))
    ]
    assert keys == [
        "verdict stacks findings",
        "name verdict servers hosts_needed pools quotas not_judged",
        "zone to_boot to_move",
        "name members needed after_host_loss by_lost_zone after_zone_loss"
        " survives_host_loss survives_zone_loss",
        "name total net peak place complete",
    ]
    assert [key for key in " ".join(keys).split() if f"`{key}`" not in manual] == []


def test_a_stack_that_the_manifest_dropped_is_skipped(app):
    (app / "manifest.json").write_text(json.dumps({"stacks": {"good": {}}}))
    report = check(app, EXAMPLE)
    assert report.verdict == "fits" and only(report, "stack-not-checked").place == str(app / "stacks/bad")


@pytest.mark.parametrize("brief", [[], ["--brief"]])
def test_ci_can_require_fits(app, capsys, brief):
    words = ["check", str(app / "stacks/good"), "--require", "fits", *brief]
    assert main([*words, "--inventory", str(EXAMPLE)]) == 0
    assert main(words) == 1
    assert "no-inventory" in capsys.readouterr().out


def test_the_report_names_the_types_that_were_not_judged(tmp_path, capsys):
    target = write(tmp_path, {}, openstack_objectstorage_container_v1={"logs": {}}, random_id={"key": {}})
    main(["check", str(target), "--inventory", str(EXAMPLE)])
    assert "not judged: openstack_objectstorage_container_v1, random_id" in capsys.readouterr().out


def test_json_has_the_whole_of_a_long_fix(tmp_path, capsys):
    servers = {"small": server(count=60), "big": server(flavor_name="large", count=15)}
    (tmp_path / "cloud.json").write_text(json.dumps(cloud(*"a" * 30)))
    words = ["check", str(write(tmp_path, servers)), f"--inventory={tmp_path}/cloud.json", "--time-limit=1"]
    main(words)
    assert "--format json has all of it" in capsys.readouterr().out
    main([*words, "--format=json"])
    findings = json.loads(capsys.readouterr().out)["findings"]
    (fix,) = (each["fix"] for each in findings if each["rule"] == "may-strand")
    assert all(f"small[{number}]" in fix for number in range(60))


def test_the_report_with_no_inventory(app, capsys):
    assert main(["check", str(app / "stacks/good")]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:2] == ["good: unknown, 3 servers", "hosts needed (to allow moves): az1 3 (4)"]
    assert "g 3 1 2, holds 0, down" in lines
    assert lines[-1] == "verdict: unknown (0 errors, 0 warnings)"


def test_a_plain_check_loads_neither_node_nor_the_sdk_nor_the_solver(app):
    program = "import sys, hostspread; hostspread.check(*sys.argv[1:]); print(*sys.modules)"
    loaded = commands.run(sys.executable, "-c", program, app, EXAMPLE).stdout.split()
    assert {"jsii", "cdktf", "openstack", "numpy", "highspy"}.isdisjoint(loaded)


def test_the_example_inventory_is_the_labs_topology():
    example, lab = (
        parse_inventory(read_document(path)) for path in (EXAMPLE, ROOT / "tests/lab/topology.json")
    )
    raised = {name: example.quotas[name] for name in ("nova.server_groups", "neutron.security_group")}
    assert example == evolve(lab, quotas={**lab.quotas, **raised})  # for all the example stacks together


def test_an_inventory_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "my cloud.yaml"
    path.write_bytes(codecs.BOM_UTF16_LE + EXAMPLE.read_text().replace("\n", "\r\n").encode("utf-16-le"))
    assert parse_inventory(read_document(path)) == parse_inventory(read_document(EXAMPLE))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"resource": {"a": ', r"not valid JSON.*\n.*input.json:1:20"),
        ('{"resource": {"a": 3}}', r"expected an object, found a number\n.*input.json: resource.a"),
        ('{"resources": {}}', "did you mean 'resource'"),
        ('{"resource": {"a": {"b": {"count": "many"}}}}', r"expected a whole number.*\n.*a.b.count"),
        ('{"version": 4, "terraform_version": "1.9.0", "resources": []}', "this is a state"),
        ('{"format_version": "1.0", "values": {}}', "this is a state"),
        ('{"resource_changes": [{"change": []}]}', r"expected an object.*\n.*resource_changes\[0\].change"),
        ('{"resource": {"openstack_compute_instance_v3": {"a": {}}}}', "did you mean .*_v2"),
        ('{"resource": {"openstack_compute_instance_v2": {"a": {"scheduler_hint": {}}}}}', "_hints"),
        ('{"resource": {"a": {"b": {"depends_on": "a.c"}}}}', "expected a list"),
        ("[]", "declares nothing"),
        ("", "empty"),
    ],
)
def test_a_bad_target_gets_status_2(tmp_path, capsys, text, message):
    (tmp_path / "input.json").write_text(text)
    assert main(["check", str(tmp_path / "input.json")]) == 2
    assert re.search(message, capsys.readouterr().err)


def test_a_binary_plan_and_an_oversized_file_get_advice(tmp_path):
    with zipfile.ZipFile(tmp_path / "tfplan", "w") as archive:
        archive.writestr("tfplan", "")
    with (tmp_path / "huge.json").open("wb") as huge:
        huge.truncate(2**31)
    for name, message in {
        "tfplan": "show -json",
        "huge.json": "larger than",
        "x": "cannot read",
    }.items():
        with pytest.raises(InputError, match=message):
            check(tmp_path / name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 3", r"version 1 to 2.*\n.*cloud.yaml:3"),
        ("vcpus: 32", "vcpus: lots", r"whole number.*\n.*cloud.yaml:5: host_defaults.vcpus"),
        ("vcpus: 32,", "", "'vcpus' is missing"),
        ("flavors:", "flavours:", "did you mean 'flavors'"),
        ("instances:", "instance:", "did you mean 'instances'"),
        ("instances:", "server_group_member:", "did you mean 'server_group_members'"),
        ("Isolation,", "Isolatoin,", None),
        ("version: 1", "aggregates: {x: {hosts: [az1-hst1]}}", "did you mean 'az1-host1'"),
        (
            "version: 1",
            "aggregates: {x: {hosts: [az1-host1], metadata: {availability_zone: az2}}}",
            "puts az1-host1 in zone az2, but it is in az1",
        ),
        ("version: 1", "config: {Nova: {}}", "did you mean 'nova'"),
        ("version: 1", "config: {nova: {cinder: {cross_az_atach: no}}}", "did you mean 'cross_az_attach'"),
        ("version: 1", "config: {nova: {scheduler: {enabled_filters: []}}}", "in 'filter_scheduler'"),
        ("untyped: {}", "untyped: {min_ram_mb: 512}", "did you mean 'min_ram'"),
        ("untyped: {}", "untyped: {min_disk_gb: 5}", "did you mean 'min_disk'"),
        ("untyped: {}", "untyped: {properties: {os_type: windows}}", "as a key of the image itself"),
    ],
)
def test_a_mistyped_inventory_is_located(tmp_path, old, new, message):
    target = write(tmp_path, {"s": server(flavor_name="m1.small")})
    (tmp_path / "cloud.yaml").write_text(EXAMPLE.read_text().replace(old, new))
    if message is None:  # an operator may have filters of their own
        report = check(target, tmp_path / "cloud.yaml")
        assert (report.verdict, "did you mean" in str(report)) == ("unknown", True)
        return
    with pytest.raises(InputError, match=message):
        check(target, tmp_path / "cloud.yaml")


def test_a_disk_is_given_for_every_host_or_for_none(tmp_path):
    target, host = write(tmp_path, {"s": server()}), {"vcpus": 8, "ram_mb": 8192}
    assert check(target, cloud("a", host_defaults=host)).verdict == "unknown"
    with pytest.raises(InputError, match=r"'disk_gb' is missing\n.*hosts.b"):
        check(target, cloud(host_defaults=host, hosts={"a": {"disk_gb": 10}, "b": {}}))


@settings(max_examples=100)
@given(mutated(yaml.safe_dump(running(2, 2, aggregates={"x": {"hosts": ["h0"], "metadata": {"a": "b"}}}))))
def test_a_damaged_inventory_is_read_or_located(text):
    try:
        for document in parse_documents(text, "cloud.yaml"):
            parse_inventory(document)
    except InputError as error:
        assert all(finding.place.startswith("cloud.yaml") for finding in error.findings)


def damaged(data, random):
    data = copy.deepcopy(data)
    slots, pending = [], [data]
    while pending:
        parent = pending.pop()
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            slots.append((parent, key))
            pending += [parent[key]] * isinstance(parent[key], dict | list)
    for parent, key in random.sample(slots, random.randint(1, 2)):
        text = str(parent[key])
        cut = random.randrange(len(text) + 1)
        others = [None, [], {}, [[]], [None], {"a": 1}, True, -1, 2.5, 10**30, "", "é", "${x.y.z}", "${[1]}"]
        parent[key] = random.choice([*others, *[text[:cut] + text[cut + 1 :], text[:cut]] * 3])
    return data


@pytest.mark.parametrize(
    "valid", [TYPICAL, plan("no-op", "delete create", "create")], ids=["configuration", "plan"]
)
def test_a_damaged_target_is_judged_or_located(tmp_path, valid):
    for seed in range(120):
        (tmp_path / "input.json").write_text(json.dumps(damaged(valid, Random(seed))))
        try:
            assert check(tmp_path / "input.json", running(2, 3) if seed % 2 else cloud(*"aabb")).verdict
        except InputError as error:
            assert all(str(tmp_path) in finding.place for finding in error.findings)


def test_the_manual_lists_every_rule_that_decides_a_verdict():
    rows = (ROOT / "docs/rules.md").read_text().splitlines()
    for rule in declared_rules().values():
        [row] = [row for row in rows if row.startswith(f"| `{rule.id}` |")]
        assert rule.verdict == "fits" or f"| `{rule.verdict}` |" in row
