"""`guard` from its arguments to its output, on plans that need no cloud."""

import json
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hostspread.cli.main import main
from hostspread.findings import InputError
from hostspread.health.reading import servers_in_state
from hostspread.impact.options import GuardOptions
from hostspread.impact.reading import read_disruption
from hostspread.impact.rules import judge as judge_plan
from hostspread.terraform.plan import parse_plan, read_plan
from tests.support.commands import hostspread
from tests.support.planning import (
    ATTACHMENT,
    GROUP,
    PORT,
    QUORUM,
    SERVER,
    VOLUME,
    change,
    created,
    deleted,
    kept,
    plan,
    replaced,
    server,
    updated,
)
from tests.support.quorum import copy_plain

SUBNET = "openstack_networking_subnet_v2"


def db(number, **attributes):
    return f"{SERVER}.db-{number}", server(f"db-{number}", **{"metadata": QUORUM} | attributes)


def replacing(count, size, **attributes):
    members = [db(number, **attributes) for number in range(size)]
    return [*(replaced(*m, user_data="new") for m in members[:count]), *(kept(*m) for m in members[count:])]


def errors(found):
    return [key.removeprefix("error ") for key in found if key.startswith("error")]


@pytest.mark.parametrize(
    ("quorum", "size", "most"),
    [("majority", 3, 1), ("majority", 4, 1), ("majority", 5, 2), ("4", 5, 1), ("1", 3, 2), ("1", 1, 0)],
)
def test_a_pool_can_spare_exactly_what_it_does_not_need(judge, quorum, size, most):
    metadata = QUORUM | {"hostspread:min_up": quorum}
    assert not errors(judge(*replacing(most, size, metadata=metadata)))
    assert errors(judge(*replacing(most + 1, size, metadata=metadata))) == ["too-few-up"]


def test_new_members_do_not_cover_for_old_ones(judge):
    assert errors(judge(*replacing(2, 3), created(*db(3)), created(*db(4))))


def test_scaling_down_may_not_keep_the_broken_member(judge):
    broken = [kept(*db(0, power_state="error")), kept(*db(1)), kept(*db(2)), deleted(*db(3)), deleted(*db(4))]
    assert "db-0: already down (ERROR)" in judge(*broken)["error too-few-up"]
    assert not errors(judge(deleted(*db(0, power_state="error")), *broken[1:4], kept(*db(4))))


def test_repairing_a_pool_that_is_below_its_quorum_passes(judge):
    found = judge(*replacing(2, 2, power_state="error"), kept(*db(2)))
    assert not errors(found) and "1 of 3 up" in found["warning outage"]


def test_a_member_that_was_deleted_by_hand_is_down(judge):
    found = judge(*replacing(1, 4), created(*db(4)), deleted(*db(5)), drift=(deleted(*db(4)),))
    assert "3 of 6 up" in found["error too-few-up"] and "already down (MISSING)" in found["error too-few-up"]


def test_a_pool_or_group_stays_one_while_its_members_move_to_another(judge):
    renamed = QUORUM | {"hostspread:pool": "sql"}
    done = [kept(*db(number, group="new", metadata=renamed)) for number in (0, 1)]
    last = replaced(*db(2, group="old"), metadata=renamed, scheduler_hints=[{"group": "new"}])
    assert "2 of 3 up" in judge(*done, last)["info outage"]


def plain(name, group=None, **attributes):
    return f"{SERVER}.{name}", server(name, group, **attributes)


def moving(name, old, new):
    return replaced(*plain(name, old), scheduler_hints=[{"group": new}])


@pytest.mark.parametrize(
    "second",
    [
        replaced(*plain("a1", "a"), user_data="new"),
        moving("a1", "a", "b"),
        kept(*plain("a1", "a", power_state="error")),
    ],
    ids=["replaced", "moving", "down"],
)
def test_one_move_does_not_let_another_cluster_stand_in(judge, second):
    others = [kept(*plain(f"b{n}", "b")) for n in range(5)]
    found = judge(moving("a0", "a", "b"), second, kept(*plain("a2", "a")), *others, flags=["--quorum=a"])
    assert "group a with 1 of 3 up" in found["error too-few-up"]


def test_a_cluster_on_its_way_to_another_group_is_named_for_both(judge):
    found = judge(
        moving("a0", "a", "b"), *(kept(*plain(f"b{n}", "b")) for n in range(2)), flags=["--quorum=a"]
    )
    assert "group a and b with 2 of 3 up, and its quorum is 2" in found["info outage"]


def test_a_member_that_arrives_does_not_bring_its_old_group_along(judge):
    renewed = [replaced(*plain(f"b{n}", "b"), user_data="new") for n in range(2)]
    found = judge(moving("a0", "a", "b"), kept(*plain("a1", "a")), *renewed)
    assert "group b with 0 of 2 up" in found["error too-few-up"]


def test_a_flag_may_name_the_empty_group_that_a_cluster_moves_to(judge):
    changes = moving("a0", "a", "b"), moving("a1", "a", "b"), kept(*plain("a2", "a"))
    assert errors(judge(*changes, flags=["--quorum=b"])) == ["too-few-up"]


def test_servers_that_join_a_group_that_the_plan_creates_are_its_members(judge):
    joining = [replaced(*plain(f"zk{n}"), scheduler_hints=[{}]) for n in range(3)]
    for each in joining:
        each["change"]["after_unknown"] = {"scheduler_hints": [{"group": True}]}
    found = judge(created(f"{GROUP}.zk", {"name": "zk"}), *joining, flags=["--quorum=zk"])
    assert "group zk with 0 of 3 up, and its quorum is 2" in found["error too-few-up"]


def test_the_first_member_may_join_an_empty_group(judge):
    pool = [kept(*db(number)) for number in (1, 2)]
    assert not errors(judge(replaced(*db(0), scheduler_hints=[{"group": "new"}]), *pool))


def test_growth_does_not_part_the_instances_of_a_module(judge):
    address = f"module.web[{{}}].{SERVER}.this[{{}}]"
    old = [updated(address.format(n, 0), server(f"old-{n}"), flavor_name="m1.large") for n in range(2)]
    new = [created(address.format(n, 1), server(f"new-{n}")) for n in range(2)]
    assert "0 of 2 up" in judge(*old, *new)["error too-few-up"]


def test_a_group_within_a_pool_needs_one_of_its_own(judge):
    found = judge(*replacing(2, 2, group="east"), *(kept(*db(number, group="west")) for number in (2, 3, 4)))
    assert "group east with 0 of 2 up" in found["error too-few-up"]


@pytest.mark.parametrize(
    ("address", "pool"),
    [
        (f"{SERVER}.web[{{}}]", f"{SERVER}.web"),
        (f"module.web[{{}}].{SERVER}.this[0]", f"module.web.{SERVER}.this"),
        (f'module.site["a[1]"].{SERVER}.web[{{}}]', f'module.site["a[1]"].{SERVER}.web'),
    ],
)
def test_the_instances_of_one_resource_are_a_pool(judge, address, pool):
    members = [updated(address.format(n), server(f"web-{n}"), flavor_name="m1.large") for n in range(2)]
    other = [kept(f'module.site["b"].{SERVER}.web[{n}]', server(f"other-{n}")) for n in range(2)]
    assert f"resource {pool} with 0 of 2" in judge(*members, *other)["error too-few-up"]


@pytest.mark.parametrize("flag", ["--quorum=etcd-*", "--quorum=module.etcd", "--quorum=*.n*=2"])
def test_a_flag_makes_a_pool_of_separate_resources(judge, flag):
    members = [(f"module.etcd.{SERVER}.n{n}", server(f"etcd-{n}")) for n in range(3)]
    changes = [kept(*members[0]), *(replaced(*member, user_data="new") for member in members[1:])]
    assert "warning lone-outage" in judge(*changes) and not errors(judge(*changes))
    assert "1 of 3 up, and its quorum is 2" in judge(*changes, flags=[flag])["error too-few-up"]


def test_a_key_in_a_flag_may_hold_an_equals_sign(judge):
    members = [(f'module.site["a=1"].{SERVER}.n{n}', server(f"n{n}")) for n in range(2)]
    changes = kept(*members[0]), replaced(*members[1], user_data="new")
    assert errors(judge(*changes, flags=['--quorum=module.site["a=1"]'])) == ["too-few-up"]
    assert not errors(judge(*changes, flags=['--quorum=module.site["a=1"]=1']))


def test_an_outage_can_be_accepted(judge):
    assert "--quorum prod/db=0" in judge(*replacing(1, 1))["error too-few-up"]
    stopped = [updated(*db(number), power_state="shutoff") for number in range(3)]
    assert "stop fewer, or accept the outage" in judge(*stopped)["error too-few-up"]
    assert not errors(judge(*replacing(1, 1, group="apart"), flags=["--quorum", "db=0"]))


def test_a_teardown_is_allowed_by_name_and_allows_nothing_else(judge):
    teardown, volume = [deleted(*db(n)) for n in range(3)], deleted(f'{VOLUME}.data["a"]', {"id": "v"})
    assert errors(judge(*teardown, volume)) == ["too-few-up", "data-volume-destroyed"]
    assert errors(judge(*teardown, volume, flags=["--allow-destroy=db"])) == ["data-volume-destroyed"]
    assert errors(judge(*teardown, volume, flags=[f"--allow-destroy={VOLUME}.data"])) == ["too-few-up"]
    assert all(key.startswith("info") for key in judge(*teardown, volume, flags=["--allow-destroy=*"]))
    assert all(key.startswith("info") for key in judge(*teardown, flags=["--allow-destroy=db"]))
    assert errors(judge(*replacing(3, 3), flags=["--allow-destroy=*"])) == ["too-few-up"]


def test_harmless_changes_are_no_outage(judge):
    port = {"id": "port-db-0", "fixed_ip": [{"subnet_id": "s"}], "all_fixed_ips": ["10.0.0.5"]}
    pinned = updated(f"{PORT}.db", port, fixed_ip=[{"subnet_id": "s", "ip_address": "10.0.0.5"}])
    started = updated(*db(0, power_state="shutoff"), power_state="active", tags=["a"], personality=None)
    forgotten = change(db(1)[0], "forget", db(1)[1], None)
    assert judge(pinned, started, forgotten) == {}


@pytest.mark.parametrize(
    "part",
    [
        deleted(f"{PORT}.extra", {"id": "extra", "device_id": "id-db-0"}),
        updated(
            f"{PORT}.db",
            {"id": "port-db-0", "fixed_ip": [{"subnet_id": "s"}], "all_fixed_ips": ["10.0.0.5"]},
            fixed_ip=[{"subnet_id": "s", "ip_address": "10.0.0.6"}],
        ),
        deleted("openstack_compute_interface_attach_v2.extra", {"instance_id": "id-db-0"}),
        deleted(f"{ATTACHMENT}.data", {"instance_id": "id-db-0"}),
        deleted(f"{VOLUME}.data", {"id": "data", "attachment": [{"instance_id": "id-db-0"}]}),
        updated(
            "openstack_networking_network_v2.net", {"id": "net", "admin_state_up": True}, admin_state_up=False
        ),
    ],
    ids=lambda part: part["address"],
)
def test_losing_a_part_is_an_outage(judge, part):
    assert "db-0: cut off" in judge(kept(*db(0)), part)["error too-few-up"]


def disk(source, uuid, boot_index=0, goes=False):
    kinds = {"source_type": source, "destination_type": "volume"}
    return kinds | {"uuid": uuid, "boot_index": boot_index, "delete_on_termination": goes}


@pytest.mark.parametrize(
    ("disks", "wiped", "lost"),
    [
        ([], "its local disk", False),
        ([disk("image", "linux", goes=True)], "deleted with the server", False),
        ([disk("image", "linux")], "the old one is left behind", False),
        ([disk("volume", "root"), disk("volume", "data", -1)], None, False),
        ([disk("volume", "root"), disk("blank", "", 1, goes=True)], None, True),
    ],
)
def test_what_a_replacement_does_to_each_kind_of_disk(judge, disks, wiped, lost):
    found = judge(replaced(f"{SERVER}.a", server("a", block_device=disks), user_data="new"))
    assert wiped in found["warning root-disk-wiped"] if wiped else "warning root-disk-wiped" not in found
    assert ("error data-volume-destroyed" in found) == lost


def test_a_root_volume_is_no_data_volume_even_once_its_server_is_gone(judge):
    root = replaced(f"{VOLUME}.root", {"id": "root", "image_id": "old"}, image_id="new")
    values = server("a", block_device=[disk("volume", "root")])
    found = judge(root, replaced(f"{SERVER}.a", values, block_device=[]))
    assert not errors(found) and "image_id changes from 'old' to 'new'" in found["warning root-disk-wiped"]
    assert not judge(root, created(f"{SERVER}.a", values, after_unknown={"block_device": [{"uuid": True}]}))
    assert errors(judge(root)) == ["data-volume-destroyed"]


def test_a_subnet_is_in_use_by_ports_that_do_not_name_it(judge):
    subnet = replaced(
        f"{SUBNET}.a", {"id": "s", "network_id": "net", "cidr": "10.0.0.0/24"}, cidr="10.1.0.0/24"
    )
    on_it, elsewhere = ({"network_id": "net", "all_fixed_ips": [ip]} for ip in ("10.0.0.5", "10.9.0.5"))
    by_nova = server("a", network=[{"uuid": "net", "port": "", "fixed_ip_v4": "10.0.0.6"}])
    found = judge(subnet, kept(f"{PORT}.a", on_it), kept(f"{SERVER}.a", by_nova))["error subnet-in-use"]
    assert f"{PORT}.a" in found and f"{SERVER}.a" in found
    assert not judge(subnet, kept(f"{PORT}.b", elsewhere), replaced(f"{PORT}.a", on_it, network_id="new"))


def test_a_security_group_cannot_go_while_something_that_stays_has_it(judge):
    group = "openstack_networking_secgroup_v2.old", {"id": "sg", "name": "old"}
    port = f"{PORT}.a", {"id": "port-a", "security_group_ids": ["sg"], "all_security_group_ids": ["sg"]}
    association = (
        "openstack_networking_port_secgroup_associate_v2.a",
        {"port_id": "port-a", "security_group_ids": ["sg"]},
    )
    moved = updated(*port, security_group_ids=["new"])
    by_nova = server("a", network=[{"uuid": "net", "port": ""}], security_groups=["old"])
    balancer = kept("openstack_lb_loadbalancer_v2.a", {"id": "lb", "security_group_ids": ["sg"]})
    for loss in deleted(*group), replaced(*group, delete_default_rules=True):
        for user in moved, kept(*port), kept(*association), kept(f"{SERVER}.a", by_nova), balancer:
            assert user["address"] in judge(loss, user)["error security-group-in-use"]

    made_first = change(group[0], "create delete", group[1], {"name": "old"})
    for changes in [
        (made_first, moved, kept(f"{SERVER}.a", server("a", security_groups=["old"]))),
        (deleted(*group), deleted(*port)),
        (deleted(*group), kept(*port), deleted(*association)),
        (deleted(*group), kept(port[0], port[1] | {"all_security_group_ids": []})),
        (kept(*group), moved),
    ]:
        assert not errors(judge(*changes))


@pytest.mark.parametrize(
    ("argument", "now", "words"),
    [
        ("image_name", "Image not found", "the image 'linux' was retired"),
        ("image_name", "linux-old", "the image 'linux' was renamed"),
    ],
)
def test_a_change_in_the_cloud_blocks_even_a_lone_server(judge, argument, now, words):
    address, applied = f"{SERVER}.a", server("a")
    back = updated(address, applied | {argument: now}, **{argument: applied[argument]})
    drift = (updated(address, applied, **{argument: now}),)
    assert words in judge(back, drift=drift)["error cloud-changed"]
    assert not errors(judge(back, drift=drift, flags=["--waive", "cloud-changed", "it is meant"]))
    edited = updated(address, applied | {argument: now}, **{argument: "another"})
    assert not any("cloud-changed" in key for key in judge(edited, drift=drift))


@pytest.mark.parametrize("argument", ["image_name", "flavor_name"])
@pytest.mark.parametrize("others", ["old", "new"])
def test_a_rebuild_or_resize_that_failed_can_be_tried_again(judge, argument, others):
    address, recorded = db(0, **{argument: "new"})
    retry = updated(address, recorded | {argument: "old"}, **{argument: "new"})
    rest = [kept(*db(n, **{argument: others, "image_id": others})) for n in (1, 2)]
    found = judge(retry, *rest, drift=(updated(address, recorded, **{argument: "old"}),))
    assert not errors(found) and "may have changed" in found["warning cloud-changed"]


def test_a_look_up_that_finds_another_image_is_named(judge):
    address, applied = f"{SERVER}.a", server("a")
    lookup = kept("data.openstack_images_image_v2.a", {"id": "new", "name": "linux", "most_recent": True})
    rebuild = updated(address, applied | {"image_name": "linux-old"}, image_id="new")
    assert "follows the newest image" in judge(lookup, rebuild)["warning cloud-changed"]
    drift = (updated(address, applied, image_name="linux-old"),)
    assert "under the same name" in judge(lookup, rebuild, drift=drift)["error cloud-changed"]


@pytest.mark.parametrize("side", ["before_sensitive", "after_sensitive"])
@pytest.mark.parametrize("output", ["text", "json"])
def test_no_sensitive_value_is_printed(tmp_path, capsys, side, output):
    secrets = dict.fromkeys(("name", "image_name", "flavor_name", "user_data"), "hunter2")
    metadata = QUORUM | {"hostspread:pool": "hunter2"}
    changes = [
        updated(*db(0, **secrets, metadata=metadata), image_name="hunter3", flavor_name="hunter3"),
        updated(*db(1, **secrets | {"image_name": "hunter4"}, metadata=metadata), image_name="hunter2"),
        replaced(f"{SERVER}.other", server("other", "g"), scheduler_hints=[]),
        replaced(f"{GROUP}.g", {"id": "g", "name": "hunter2"}, name="hunter3"),
        deleted(f"{VOLUME}.data", {"id": "v", "name": "hunter2"}),
        deleted(f"{SERVER}.guest", server("guest", group="hunter5")),
    ]
    for each in changes:
        each["change"][side] = dict.fromkeys([*secrets, "metadata", "scheduler_hints"], True)
    drift = (updated(*db(1, image_name="hunter2"), image_name="hunter4"),)
    (file := tmp_path / "plan.json").write_text(json.dumps(plan(*changes, drift=drift)))

    assert main(["guard", str(file), f"--format={output}"]) == 1
    printed = capsys.readouterr().out
    assert "image_name changes" in printed and "was renamed" in printed and "hunter" not in printed


def test_a_name_that_matches_nothing_is_refused(tmp_path, capsys):
    (file := tmp_path / "plan.json").write_text(json.dumps(plan(*replacing(1, 3))))
    assert main(["guard", str(file), "--quorum=prod/bd"]) == 2
    assert "did you mean 'prod/db'" in capsys.readouterr().err


@pytest.mark.parametrize("content", ["Terraform will perform", '{"type":"version"}\n{"type":"log"}\n', ""])
def test_other_output_of_terraform_is_refused_with_the_right_command(tmp_path, capsys, content):
    (file := tmp_path / "plan.json").write_text(content)
    assert main(["guard", str(file)]) == 2
    assert "terraform show -json plan.bin" in capsys.readouterr().err


def test_a_plan_or_state_in_a_later_format_is_refused(tmp_path):
    (file := tmp_path / "later.json").write_text('{"format_version": "2.0", "renamed": {}}')
    for read in read_plan, servers_in_state:
        with pytest.raises(InputError, match="upgrade hostspread"):
            read(str(file))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_that_powershell_redirected_reads_the_same(tmp_path, capsys, encoding):
    text = json.dumps(plan(deleted(f'{SERVER}.db["数"]', db(0)[1])), ensure_ascii=False, indent=1)
    (file := tmp_path / "my plan.json").write_text(text, encoding, newline="\r\n")
    assert main(["guard", str(file)]) == 1
    assert f'{SERVER}.db["数"]: deleted' in capsys.readouterr().out


def test_an_action_that_is_not_known_is_never_a_pass():
    unheard_of = plan(change(db(0)[0], "recycle", db(0)[1], db(0)[1]))
    with pytest.raises(InputError, match="db-0"):
        read_disruption(parse_plan(unheard_of, "plan.json"))


def test_a_plan_for_another_provider_or_with_no_changes_passes(judge):
    other = deleted(f"{SERVER}.a", {"id": 7, "network": "x"}) | {"type": "aws_instance"}
    assert judge() == judge(other, drift=(other,)) == {}


@pytest.mark.slow
def test_an_unreachable_cloud_is_exit_2(tmp_path):
    folder = copy_plain(tmp_path)
    (file := tmp_path / "plan.json").write_text(json.dumps(plan(*replacing(1, 3))))
    with socket.socket() as ours:  # bound and not listening
        ours.bind(("127.0.0.1", 0))
        env = {"OS_AUTH_URL": f"http://127.0.0.1:{ours.getsockname()[1]}/v3", "OS_USERNAME": "a"}
        env |= {"OS_PASSWORD": "b", "OS_USER_DOMAIN_ID": "default"}
        for command in (["audit"], ["guard", file], ["roll", folder]):
            assert "check auth_url" in hostspread(*command, env=env, status=2).stderr


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


BUSY = json.dumps(
    plan(
        updated(*db(0, group="g"), image_id="new", power_state="shutoff"),
        replaced(*db(1, block_device=[disk("volume", "v"), disk("blank", "", 1, goes=True)]), network=[]),
        replaced(f"{GROUP}.g", {"id": "g", "name": "g", "members": ["id-db-0"]}, name="h"),
        replaced(f"{VOLUME}.v", {"id": "v", "attachment": [{"instance_id": "id-db-0"}]}, image_id="new"),
        replaced(f"{SUBNET}.s", {"id": "s", "network_id": "net", "cidr": "10.0.0.0/24"}, cidr="10.1.0.0/24"),
        updated(
            f"{PORT}.p", {"id": "port-db-0", "all_fixed_ips": ["10.0.0.5"]}, fixed_ip=[{"subnet_id": "s"}]
        ),
        kept("data.openstack_images_image_v2.a", {"id": "new", "most_recent": True}),
        drift=(updated(*db(0), image_name="other"), deleted(f"{PORT}.q", {"id": "port-db-1"})),
    )
)
ODD = [None, True, 0, "", "²", [], {}, [None], [[]], [{}], ["x"], {"x": []}]


@st.composite
def damaged(draw, section):
    """The plan with one value at or below a section replaced."""
    data = json.loads(BUSY)
    found = [(data, section), *places(data[section])]
    parent, key = found[draw(st.integers(0, len(found) - 1))]
    parent[key] = draw(st.sampled_from(ODD))
    return data


@settings(max_examples=250)
@given(st.sampled_from(["resource_changes", "resource_drift", "prior_state"]).flatmap(damaged))
def test_a_damaged_plan_gives_findings_or_a_located_error(data):
    try:
        findings = judge_plan(read_disruption(parse_plan(data, "plan.json")), GuardOptions())
    except InputError as error:
        assert error.findings[0].place
    else:
        assert findings or not data["resource_changes"]


@given(data=damaged("prior_state"))
def test_a_damaged_state_gives_ids_or_a_located_error(tmp_path_factory, data):
    file = tmp_path_factory.getbasetemp() / "damaged-state.json"
    file.write_text(json.dumps(data["prior_state"]))
    try:
        assert all(isinstance(each.id, str) for each in servers_in_state(str(file)))
    except InputError as error:
        assert error.findings[0].place.startswith(str(file))
