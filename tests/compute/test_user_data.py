"""User data as Nova gets it. `tests/guests` gives the same to a real cloud-init."""

import base64
import email
import gzip
import hashlib
import json
import re

import pytest
import yaml
from cdktf import Fn, TerraformOutput, TerraformVariable, Token
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hostspread import InputError, ServerPool, Volume
from hostspread.compute.user_data import user_data_for
from hostspread.provider import escape, site_of
from hostspread.provider.mistakes import mistake_in
from tests.compute.samples import basics
from tests.compute.scene import Scene
from tests.support.commands import hostspread
from tests.support.stacks import synthesize
from tests.support.terraform import actions

VOLUME = "0f8e4a52-7c1d-4b36-9a55-3d2e6b7c8d90"
SCRIPT = "#!/bin/sh\necho hello\n"
AWKWARD = "a\"b\\c\n\r\t'$${x} %{y} ${z} <&> #: é 😀 \x01\x7f\x85\u2028\ufeff\uffff \\"


@pytest.fixture(scope="module")
def site():
    return site_of(Scene().stack)


def parts_of(text):
    parts = email.message_from_string(text).walk()
    return [(one.get_content_type(), one.get_payload(decode=True)) for one in parts if not one.is_multipart()]


def test_the_bytes_of_a_dict_never_change(site):
    config = {"runcmd": [["echo", 'é "😀"\n'], "ls"], "a": {"on": True, "no": None, 1: 1e20, "b": b"\xff"}}
    assert user_data_for(site, config, {}) == (
        '#cloud-config\n{"a": {1: 1.0e+20, "b": !!binary "/w==", "no": null, "on": true}, '
        '"runcmd": [["echo", "\\u00e9 \\"\\U0001f600\\"\\n"], "ls"]}\n'
    )


def test_the_bytes_of_a_list_never_change(site):
    merge = "Merge-Type: list(append)+dict(no_replace,recurse_list)+str()"
    assert user_data_for(site, [{"a": 1}, None, "#!/bin/sh\né"], {}) == (
        'Content-Type: multipart/mixed; boundary="hostspread-part"\nMIME-Version: 1.0\n\n--hostspread-part\n'
        f"Content-Type: text/cloud-config\nContent-Transfer-Encoding: 7bit\n{merge}\n\n"
        '#cloud-config\n{"a": 1}\n\n--hostspread-part\n'
        f"Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n{merge}\n\n"
        "IyEvYmluL3NoCsOp\n--hostspread-part--\n"
    )


def test_the_bytes_of_a_mount_never_change(site):
    """Another digest means that an upgrade replaces every server that has a mounted volume."""
    text = user_data_for(site, SCRIPT, {"/srv/data": VOLUME})
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "97756fff0263723e"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60)
@given(config=st.dictionaries(st.text(), VALUES | st.binary(), min_size=1, max_size=3))
def test_yaml_reads_back_any_dict(site, config):
    assume(not mistake_in(repr(config)))
    text = user_data_for(site, config, {})
    assert yaml.safe_load(text) == config
    assert user_data_for(site, dict(reversed(config.items())), {}) == text


@settings(max_examples=40)
@given(texts=st.lists(st.text() | st.just("\n--hostspread-part--\n"), min_size=1, max_size=3))
def test_each_part_arrives_exactly(site, texts):
    scripts = [f"#!{text}" for text in texts]
    assert [body.decode() for _, body in parts_of(user_data_for(site, scripts, {}))] == scripts


def test_a_mount_comes_first_whatever_the_user_gives(site):
    message = f'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/x-a\n\n{SCRIPT}\n--b--'
    packed = gzip.compress(SCRIPT.encode(), mtime=0)
    for own, expected in [
        (None, []),
        (SCRIPT, [("text/x-shellscript", SCRIPT.encode())]),
        (packed, [("application/x-gzip", packed)]),
        (gzip.compress("#!é".encode()), [("text/plain", "#!é".encode())]),
        (message, [("text/x-a", SCRIPT.encode())]),
        (gzip.compress(message.encode()), [("text/x-a", SCRIPT.encode())]),
    ]:
        (kind, script), *others = parts_of(user_data_for(site, own, {"/srv": VOLUME}))
        assert (kind, others) == ("text/cloud-boothook", expected)
        assert f"VOLUMES='{VOLUME}:/srv'".encode() in script


def test_each_member_mounts_its_own_volumes_with_the_outer_folder_first():
    scene = Scene()
    volumes = {"wal": Volume(size_gb=1, mount="/srv/db/wal"), "data": Volume(size_gb=1, mount="/srv/db/")}
    scene.pool(data_volumes=volumes | {"bare": Volume(size_gb=1)})
    text = scene.resources("compute_instance_v2")["db-1"]["user_data"]
    mounts = re.findall(r"volume_v3\.db-(\w+)\W+(db-\d)\W+id\}:([\w/]+)", text)
    assert mounts == [("data", "db-1", "/srv/db"), ("wal", "db-1", "/srv/db/wal")]


@pytest.mark.slow
def test_tokens_arrive_intact(tmp_path):
    def build(stack):
        def variable(name, **options):
            return TerraformVariable(stack, name, **options)

        secret = variable("secret", sensitive=True).string_value
        port = variable("port").number_value
        config = {
            "whole": secret,
            "within": f"${secret}{{ {port} ${{HOME}}",
            secret: [port, variable("names").list_value, variable("any").value],
            "map": Token.as_string_map(variable("map").value),
            "call": Fn.upper("a"),
        }
        encoded = Fn.base64encode(f"#!{secret}")
        message = variable("message").string_value
        cases = {"dict": config, "list": [config, f"#!{secret} {port} ${{HOME}}", encoded, message]}
        for name, data in cases.items():
            text = escape(user_data_for(site_of(stack), data, {}))
            TerraformOutput(stack, f"as_{name}", value=text, sensitive=True)
        packed = user_data_for(site_of(stack), [variable("packed", default="#!").string_value], {})
        TerraformOutput(stack, "as_packed", value=packed)

    stack = synthesize(tmp_path, build)
    values = {"secret": AWKWARD, "port": 80, "names": ["a", AWKWARD], "any": {"a": [1]}, "map": {"k": "v"}}
    values["message"] = "Content-Type: text/x-a\n\nhello"
    (stack.folder / "terraform.tfvars.json").write_text(json.dumps(values))
    terraform = stack.terraform()
    _, outputs = terraform.mock_apply()
    expected = {
        "whole": AWKWARD,
        "within": f"${AWKWARD}{{ 80 ${{HOME}}",
        AWKWARD: [80, ["a", AWKWARD], {"a": [1]}],
        "map": {"k": "v"},
        "call": "A",
    }
    assert yaml.safe_load(outputs["as_dict"]) == expected
    bodies = [body.decode() for _, body in parts_of(outputs["as_list"])]
    assert bodies == [outputs["as_dict"], f"#!{AWKWARD} 80 ${{HOME}}", f"#!{AWKWARD}", "hello"]

    values["packed"] = base64.b64encode(gzip.compress(b"#!")).decode()
    (stack.folder / "terraform.tfvars.json").write_text(json.dumps(values))
    with pytest.raises(AssertionError, match="Set gzip to false"):
        terraform.mock_plan()


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("#cloud-config\npackages:\n  - a\n b: hunter2\n", ":4", "not valid YAML"),
        ("\n    #cloud-config\n    runcmd: [a\n    b: hunter2: c\n", ":4", "not valid YAML"),
        ("#cloud-config\r\nruncmd:\r\n\t- hunter2\r\n", ":3", "a tab"),
        ("#cloud-config\n\n- hunter2\n", ":3", "keys with values"),
        ("#cloud-config\nruncmd: [a]\nruncmd: [hunter2]\n", ":3", "line 2 is repeated"),
        ("#cloud-config\nexpire: 2030-13-01\n", ":2", "no valid timestamp"),
        ("\ufeff#cloud-config\na: hunter2\n", ":1", "byte order mark"),
        ("#cloud-config\na: " + "[" * 5000, "", "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_cloud_config_is_refused_with_its_line(site, text, place, cause):
    for name, data in [("", text), ("", gzip.compress(text.encode())), ("[1]", [SCRIPT, text])]:
        with pytest.raises(InputError) as refused:
            user_data_for(site, data, {})
        assert f"user_data{name}{place}" in str(refused.value) and cause in str(refused.value)
        assert "hunter2" not in str(refused.value)


def test_other_text_is_delivered_as_it_is(site):
    token = Token.as_string(Fn.upper("a"))
    for text in [
        "\n    #cloud-config\n    packages: [a]\n",
        "#cloud-config\n",
        f"#cloud-config\na: {token}\n{token}\nb:\n  - {token}:80\n",
        "#cloud-config-archive\n- content: a\n",
        "## template: jinja\n#cloud-config\n{% if a %}\n",
        '{"ignition": [',
    ]:
        assert user_data_for(site, text, {}) == text


def test_a_part_that_cloud_init_would_skip_is_named():
    with pytest.warns(UserWarning, match=r"user_data\[1\].*no first line"):
        Scene().server(user_data=["#!/bin/sh", "echo hello"])


def mounting(path, **arguments):
    return {"data_volumes": {"data": Volume(size_gb=1, mount=path, **arguments)}}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"user_data": {"a": [{1, 2}]}}, "user_data['a'][0] is a set"),
        ({"user_data": [[SCRIPT]]}, "user_data[0] is of type list"),
        ({"user_data": ["#!" + "a" * 30_000] * 2}, "Nova allows 49,149"),
        ({"user_data": lambda member: str(member.founders)}, 'founders=["db-0"]'),
        (mounting("/srv", shared=True, type="multiattach"), "is shared"),
        *((mounting(path), "a whole path") for path in ("", "/", "srv", "/a b", "/a/../etc", "/a'", True)),
        *((mounting(path), "while it boots") for path in ("/var/", "/run/a")),
        ({"data_volumes": dict.fromkeys("ab", Volume(size_gb=1, mount="/srv"))}, "both mounted at /srv"),
        ({"root_volume": Volume(size_gb=1, mount="/srv")}, "root_volume has a mount"),
    ],
)
def test_what_cannot_work_is_refused(arguments, words):
    with pytest.raises(InputError, match=re.escape(words)):
        Scene().pool(**arguments)


@pytest.mark.long
def test_a_pool_gains_mounts_through_a_roll_and_growth_replaces_nobody(project, tmp_path):
    def stack(count, **volume):
        def build(stack):
            volumes = {"data": Volume(**volume)}
            ServerPool(stack, "db", **basics(stack), count=count, user_data={"a": 1}, data_volumes=volumes)

        return synthesize(tmp_path, build)

    terraform = project.terraform(stack(2, size_gb=1).folder)
    terraform.apply()
    volumes = {volume.name: volume.id for volume in project.cloud.block_storage.volumes()}
    stack(2, size_gb=1, mount="/srv")
    hostspread("roll", terraform.folder, "--auto-approve", "--ready", "true", env=project.env)
    terraform.assert_plans_empty()
    for name, server in project.servers().items():
        held = base64.b64decode(project.admin.compute.get_server(server.id).user_data).decode()
        assert f"VOLUMES='{volumes[f'{name}-data']}:/srv'" in held

    stack(3, size_gb=2, mount="/srv")
    servers = {key: steps for key, steps in actions(terraform.plan()).items() if "instance" in key}
    assert servers == {"openstack_compute_instance_v2.db-2": ["create"]}
