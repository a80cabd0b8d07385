"""`adopt`, the file of ids, and the program that `import` writes, with no cloud."""

import json

import pytest

from hostspread import InputError, Instance, Volume, adopt, adopt_all, guard, moved
from hostspread.model.intent import BOOT
from hostspread.projects.source import Call, Code, written
from tests.compute.scene import Scene
from tests.support.planning import SERVER, change, plan, replaced, server
from tests.support.stacks import synthesize
from tests.support.terraform import Terraform, actions


def imports(scene):
    return sorted(block["to"].removeprefix("openstack_") for block in scene.json()["import"])


def test_an_instance_and_members_of_a_plain_pool_are_adopted_with_their_ports():
    scene = Scene()
    adopt(scene.server(), id="a")
    for name, member in scene.pool(count=2).members.items():
        adopt(member, id=name)
    assert imports(scene) == [
        f"{kind}.{name}"
        for kind in ("compute_instance_v2", "networking_port_v2")
        for name in ('db["db-0"]', 'db["db-1"]', "x")
    ]


def test_a_volume_whose_id_is_not_given_is_not_made_anew_in_silence():
    instance = Scene().server(data_volumes={"data": Volume(size_gb=1)})
    with pytest.warns(UserWarning, match=r"part-not-adopted.*volume 'data'"):
        adopt(instance, id="a")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: adopt(s.pool(), id="a"), "one member of a pool"),
        (lambda s: adopt(s.server(), id="a", volume_ids={"logs": "v"}), "has no volume 'logs'"),
        (lambda s: adopt(s.pool().members["db-0"].resource, id="a"), "not its .resource"),
        (lambda s: [adopt(one, id="a") for one in [s.server()] * 2], "adopted twice"),
    ],
)
def test_what_cannot_be_adopted_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call(Scene())


def test_a_file_of_version_1_follows_a_rename_and_passes_over_what_has_gone(tmp_path):
    resources = {f'{SERVER}.db["db-{n}"]': {"id": str(n), "while_server": str(n)} for n in range(3)}
    (file := tmp_path / "imported.json").write_text(json.dumps({"version": 1, "resources": resources}))
    scene = Scene()
    moved(scene.stack, old="db", new="data")
    scene.pool("data", count=2, separate_resources=True)
    adopt_all(scene.stack, file)
    assert imports(scene) == ["compute_instance_v2.data-0", "compute_instance_v2.data-1"]

    file.write_text(json.dumps({"version": 2, "resources": {}}))
    with pytest.raises(InputError, match="version"):
        adopt_all(scene.stack, file)


def test_guard_knows_what_an_apply_would_do_wrong_to_an_adopted_server():
    old = server("db", tags=[f"{BOOT}1"], user_data=None, network=[{"name": "net", "port": ""}])

    def rules(entry):
        return {finding.rule for finding in guard(plan(entry), offline=True).findings}

    assert rules(change(f"{SERVER}.db", "update", old, old | {"tags": [f"{BOOT}2"]})) == {"edit-needs-roll"}
    assert rules(change(f"{SERVER}.db", "update", old, old | {"tags": ["new", f"{BOOT}1"]})) == set()
    assert {"user-data-missing", "port-may-go"} <= rules(replaced(f"{SERVER}.db", old, key_pair="new"))
    assert "user-data-missing" not in rules(replaced(f"{SERVER}.db", old, user_data="given"))
    replacement = old | {"network": [{"port": "made by Terraform"}]}
    assert "user-data-missing" not in rules(replaced(f"{SERVER}.db", replacement, key_pair="new"))


def test_guard_refuses_to_replace_an_adopted_server_without_its_metadata():
    old = server("db", tags=[f"{BOOT}1"], network=[{"port": ""}], metadata={"role": "a", "key": "hunter2"})

    def dropped(before, **edit):
        findings = guard(plan(replaced(f"{SERVER}.db", before, **edit)), offline=True).findings
        return [detail for each in findings if each.rule == "metadata-dropped" for detail in each.details]

    assert dropped(old, metadata={"role": "b"}) == [f"{SERVER}.db: key"]
    assert dropped(old, metadata={"role": "a", "key": "new"}) == []
    assert dropped(old | {"network": [{"port": "made by Terraform"}]}, metadata={}) == []


@pytest.mark.slow
def test_an_imported_program_still_plans_under_a_mocked_provider(tmp_path):
    kept = {"id": "1", "while_server": "1", "ignore": ['metadata["role"]']}
    resources = {f"{SERVER}.db": kept, f"{SERVER}.gone": {"id": "2", "while_server": "2"}}
    ids = {"version": 1, "project": "p", "region": "r", "resources": resources}
    (file := tmp_path / "imported.json").write_text(json.dumps(ids))

    def build(stack):
        for name in "db", "new":
            Instance(stack, name, subnet="inner", flavor="m1.small", image="linux")
        adopt_all(stack, file)

    assert f"{SERVER}.db" in actions(Terraform(synthesize(tmp_path, build).folder).mock_plan())


@pytest.mark.parametrize("text", ['a"b\\c', "数据库", "line\nbreak", "{x}", "\u2028"])
def test_text_is_written_as_python_reads_it(text):
    lines = written(Call("dict", values={f"{text}{n}": text for n in range(40)}, other=Code("1 + 1")))
    assert eval("\n".join(lines)) == {"values": {f"{text}{n}": text for n in range(40)}, "other": 2}
    assert max(map(len, lines)) <= 110 and len(lines) < 20
