"""The `synth` command and what all formats share."""

import json

import pytest

from hostspread import InputError
from hostspread.files import parse_documents
from hostspread.formats.inputs import Inputs
from hostspread.formats.recognition import recognise
from hostspread.operations.synth.synthesis import default_stack_name
from tests.support.commands import cdktf, hostspread

GROUP = """\
apiVersion: openstack.openmcf.org/v1
kind: OpenStackServerGroup
metadata: {name: apart}
spec: {policy: anti-affinity}
"""


@pytest.fixture
def group(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "my group.yaml").write_text(GROUP)
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("heat_template_version: 2018-08-31", "heat"),
        ("resources: {a: {type: OS::Nova::Server}}", "heat"),
        (GROUP, "openmcf"),
        ("kind: OpenStackInstance", "openmcf"),
        ("kind: Deployment\n---\nkind: OpenStackClusterConfiguration", "deckhouse"),
        ("apiVersion: deckhouse.io/v1\nkind: OpenStackInstanceClass", "deckhouse"),
        ("kind: Service\n---\n- a list\n---\nkind: StatefulSet", "kubernetes"),
        ("kind: List\nitems: [{kind: Deployment}]", "kubernetes"),
    ],
)
def test_a_format_is_known_by_its_documents(text, format):
    assert recognise(parse_documents(text, "in.yaml")) == format


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("kind: Service", "it holds only Service"),
        ("just some words", "none of the formats"),
        (f"{GROUP}---\nkind: Deployment", "a Kubernetes workload, but in.yaml:1 is an OpenMCF manifest"),
    ],
)
def test_no_format_or_two_are_refused(text, words):
    with pytest.raises(InputError, match=words):
        recognise(parse_documents(text, "in.yaml"))


def test_a_folder_gives_its_own_files_once(tmp_path):
    own = ["a.YAML", "deeper/b.yml", "deeper/c.json"]
    others = [
        "README.md",
        ".git/a.yaml",
        "cdktf.json",
        "main.tf.json",
        "out/manifest.json",
        "out/stacks/a/plan.json",
    ]
    for name in own + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("{}")
    files = Inputs.read([tmp_path, tmp_path / "a.YAML"], stack_name="test").files
    assert files == tuple(tmp_path / name for name in own)


def test_a_linked_folder_is_read_and_a_loop_of_links_ends(tmp_path):
    for name in ("common", "prod"):
        (tmp_path / name).mkdir()
    (tmp_path / "common/group.yaml").write_text(GROUP)
    (tmp_path / "prod/base").symlink_to("../common")
    (tmp_path / "common/again").symlink_to("../prod")
    assert Inputs.read(tmp_path / "prod", stack_name="test").files == (tmp_path / "prod/base/group.yaml",)


@pytest.mark.parametrize(
    "text",
    [
        GROUP.replace("policy:", "policy: affinity, policy:"),
        "kind: OpenStackClusterConfiguration\ntags: {a: 1, a: 2}",
        "kind: OpenStackClusterConfiguration\n---\nkind: ClusterConfiguration\ncloud: {prefix: a, prefix: b}",
        "kind: Deployment\nkind: Service",
    ],
)
def test_a_key_with_two_values_is_refused_in_each_format_but_heat(run_synth, group, text):
    group.write_text(text)
    assert "error[duplicate-key]" in run_synth(group).stderr


def test_every_unreadable_file_is_reported(run_synth, tmp_path):
    (tmp_path / "broken.yaml").write_text("a: [")
    (tmp_path / "empty.yaml").write_text("# nothing\n")
    refused = run_synth(tmp_path / "broken.yaml", tmp_path / "missing.yaml")
    assert (refused.status, "broken.yaml:" in refused.stderr, "missing.yaml" in refused.stderr) == (
        2,
        True,
        True,
    )
    assert "error[empty-input]" in run_synth(tmp_path / "empty.yaml").stderr


def test_the_stack_is_named_after_its_file_or_folder(tmp_path):
    (folder := tmp_path / "shop.v2").mkdir()
    assert default_stack_name([str(folder / "база (1).yaml")]) == "база-1"
    assert default_stack_name([str(folder)]) == "shop-v2"
    assert default_stack_name([str(folder / "b.yaml"), str(folder / "more/a.yaml")]) == "shop-v2"
    assert default_stack_name(["+.yaml"]) == "stack"


def test_only_a_successful_run_replaces_output_and_only_its_own(run_synth, group, tmp_path):
    output, folder = tmp_path / "cdktf.out", run_synth(group).stack.folder
    assert folder == output / "stacks/my-group"
    (folder / "terraform.tfstate").write_text("precious")
    before = contents(output)
    # One is refused while it is read, the other only while it is built.
    for broken in (
        GROUP.replace("anti-", "anit-"),
        GROUP.replace("apart", "a.b") + "---\n" + GROUP.replace("apart", "a_b"),
    ):
        group.write_text(broken)
        assert run_synth(group).status == 2
        assert contents(output) == before
    group.write_text(GROUP.replace("anti-", ""))
    assert run_synth(group).status == 0
    assert [path.name for path, data in contents(output).items() if before[path] != data] == ["cdk.tf.json"]


def test_a_manifest_json_of_the_users_own_is_not_replaced(run_synth, group, tmp_path):
    (theirs := tmp_path / "cdktf.out/manifest.json").parent.mkdir()
    theirs.write_text('{"name": "my extension"}')
    assert run_synth(group).status == 2
    assert "my extension" in theirs.read_text()


def test_settings_come_from_cdktf_json_unless_a_flag_gives_them(run_synth, group, tmp_path):
    settings = {"region": "north", "flavor": "m1.small", "terraform_cloud": {"organization": "acme"}}
    (tmp_path / "cdktf.json").write_text(json.dumps({"context": {"settings": settings}}))
    saved = run_synth(group, "--stack", "prod").stack.json
    assert saved["terraform"]["cloud"] == {"organization": "acme", "workspaces": {"name": "prod"}}
    assert saved["provider"]["openstack"] == [{"region": "north"}]
    flags = ["--terraform-cloud", "tfe.example.org/other/live", "--region", "south", "--os-cloud", "mine"]
    given = run_synth(group, "--stack", "prod", *flags).stack.json
    assert given["terraform"]["cloud"] == {
        "hostname": "tfe.example.org",
        "organization": "other",
        "workspaces": {"name": "live"},
    }
    assert given["provider"]["openstack"] == [{"cloud": "mine", "region": "south"}]
    assert "backend" not in given["terraform"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-e", "env.yaml"], "only Heat templates"),
        (["-p", "flavor=a"], "no parameter 'flavor'"),
        (["-p", "a=${TfToken[TOKEN.1]}"], "holds a CDKTF token"),
        (["--stack", "../up"], "cannot name a stack"),
        (["--terraform-cloud", "a//b"], "does not name a workspace"),
    ],
)
def test_a_flag_that_cannot_be_used_is_refused(run_synth, group, flags, words):
    refused = run_synth(group, *flags)
    assert (refused.status, words in refused.stderr) == (2, True)


def test_a_name_cannot_drive_the_terminal(run_synth, group):
    group.write_text(f"{GROUP}---\n{GROUP}".replace("apart", '"a\\e[2J"'))
    assert "OpenStackServerGroup/a\\x1b[2J is also defined" in run_synth(group).stderr


@pytest.mark.slow
def test_it_writes_where_cdktf_says_and_refuses_hcl(group, tmp_path):
    hostspread("synth", group, env={"CDKTF_OUTDIR": "elsewhere"})
    listed = json.loads((tmp_path / "elsewhere/manifest.json").read_text())["stacks"]["my-group"]
    assert (tmp_path / "elsewhere" / listed["synthesizedStackPath"]).is_file()
    assert "--hcl" in hostspread("synth", group, env={"SYNTH_HCL_OUTPUT": "true"}, status=2).stderr


@pytest.mark.slow
def test_cdktf_prints_each_warning_once(group, tmp_path):
    group.write_text(f"{GROUP}status: {{}}\n")
    config = {"language": "python", "app": f"hostspread synth '{group}'", "sendCrashReports": "false"}
    (tmp_path / "cdktf.json").write_text(json.dumps(config))
    assert cdktf("synth", cwd=tmp_path).output.count("warning[ignored-field]") == 1


@pytest.mark.slow
def test_without_node_bad_files_are_still_explained_and_good_ones_ask_for_it(group, tmp_path):
    def without_node():
        return hostspread("synth", group, env={"PATH": str(tmp_path)}, status=2).stderr

    assert without_node().startswith("error[missing-node]")
    group.write_text(GROUP.replace("anti-", "anit-"))
    assert without_node().startswith("error[bad-value]")
