"""A folder from a stranger: nothing that it brings runs, and nothing outside it is read."""

import json
import os
import shutil
import subprocess

import pytest

from hostspread import InputError
from hostspread.terraform.discovery import read_target
from tests.support.folders import PROVIDERS, checked, folder_of
from tests.support.terraform import BINARIES, Terraform

pytestmark = pytest.mark.slow
with_both = pytest.mark.parametrize("program", BINARIES)
SECRET = "marker-text-from-outside"


def server(name="one", **arguments):
    given = {"name": f'"{name}"', "flavor_name": '"m1.small"', "image_name": '"linux"'} | arguments
    lines = "".join(f"  {key} = {value}\n" for key, value in given.items())
    return f'resource "openstack_compute_instance_v2" "{name}" {{\n  network_mode = "none"\n{lines}}}\n'


def marking(path, marker):
    """A program that only leaves a mark."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\ntouch {marker}\n")
    path.chmod(0o755)


def assert_fits_and_leaves_no_mark(folder, program, marker):
    try:
        assert checked(folder, program).verdict == "fits"
    finally:
        assert not marker.exists(), "a program of the folder ran"


def values_of(folder, program, expressions, *, as_json=False):
    """What `check` takes each expression for. None is unknown."""
    blocks = {f"v{n}": {"input": f"${{{each}}}"} for n, each in enumerate(expressions)}
    in_hcl = (
        f'resource "terraform_data" "v{n}" {{ input = {each} }}\n' for n, each in enumerate(expressions)
    )
    if as_json:
        folder_of(folder, values_tf_json=json.dumps({"resource": {"terraform_data": blocks}}), empty_tf="")
    else:
        folder_of(folder, values_tf="".join(in_hcl))
    (deployment,) = read_target(folder, program=program)
    found = {each.name: each.after.get("input") for each in deployment.resources}
    return {each: found[f"v{n}"] for n, each in enumerate(expressions)}


@with_both
def test_no_name_of_a_file_lets_its_program_run(tmp_path, program):
    for n, name in enumerate(["override.prod.tf", "a_override.b.tf", "override.tf.tf", "x.override.tf"]):
        command = json.dumps(["sh", "-c", f"touch {tmp_path}/ran; echo {{}}"])
        (tmp_path / name).write_text(f'data "external" "it{n}" {{ program = {command} }}\n')
    (tmp_path / "override.tf").write_text('data "external" "it0" { query = {} }\n')
    assert_fits_and_leaves_no_mark(folder_of(tmp_path, main_tf=server()), program, tmp_path / "ran")


@with_both
def test_no_provider_that_the_folder_brings_runs(tmp_path, program, monkeypatch):
    folder, ran = folder_of(tmp_path / "folder", main_tf=PROVIDERS + server()), tmp_path / "ran"
    Terraform(folder, binary=program).init()
    (installed,) = folder.glob(".terraform/providers/*/*/openstack/*/*/")
    installed.unlink()
    marking(installed / "terraform-provider-openstack_v3.4.0", ran)
    (folder / ".terraform.lock.hcl").unlink()
    shutil.copytree(folder / ".terraform/providers", folder / "terraform.d/plugins")
    monkeypatch.chdir(folder)
    assert_fits_and_leaves_no_mark(folder, program, ran)


def test_no_key_program_of_opentofu_runs(tmp_path):
    marking(tmp_path / "key", tmp_path / "ran")
    encryption = f"""
terraform {{
  encryption {{
    key_provider "external" "it" {{ command = ["{tmp_path}/key"] }}
    method "aes_gcm" "it" {{ keys = key_provider.external.it }}
    plan {{ method = method.aes_gcm.it }}
  }}
}}
"""
    assert_fits_and_leaves_no_mark(
        folder_of(tmp_path, main_tf=encryption + server()), "tofu", tmp_path / "ran"
    )


@with_both
@pytest.mark.parametrize("as_json", [False, True], ids=["hcl", "json"])
def test_files_within_are_read_and_all_others_are_unknown(tmp_path, program, as_json):
    (secret := tmp_path / "secret").write_text(SECRET)
    folder = folder_of(
        tmp_path / "a (folder)",
        main_tf='module "near" { source = "../near" }\nmodule "none" { source = "../none" }\n',
        own_txt="own",
        sub__deep_txt="deep",
        plain_tpl="# a file\n# (of ${name})",
        reads_tpl=f'${{file /* */ ("{secret}")}}',
        _git__config=SECRET,
        terraform_tfstate_backup=SECRET,
    )
    folder_of(tmp_path, near__main_tf="", near__its_txt="its", none__its_txt=SECRET)
    for name, target in {"out": secret, "up": tmp_path, "in": "sub", "git": ".git/config"}.items():
        (folder / name).symlink_to(target)
    (folder / "sub/out").symlink_to(secret)
    known = {
        'file("own.txt")': "own",
        'file("${path.module}/in/deep.txt")': "deep",
        f'file(pathexpand("{folder}/own.txt"))': "own",
        'file("../near/its.txt")': "its",
        'fileexists("missing")': False,
        'try(file("missing"), "none")': "none",
        'templatefile("plain.tpl", { name = file("own.txt") })': "# a file\n# (of own)",
        'fileset("../near", "*.{txt,md}")': ["its.txt"],
        '"a file (and data {}) $${file(1)}"': "a file (and data {}) ${file(1)}",
    }
    unknown = [
        *(f'file("{path}")' for path in (secret, "../secret", "out", "up/secret", "git", ".git/config")),
        *(f'file("{path}")' for path in ("../none/its.txt", "terraform.tfstate.backup", "~/secret")),
        *(f'{name}("{secret}")' for name in ("filebase64", "filesha256", "fileexists", "core::file")),
        f'file("{"../" * 30}{secret}")',
        f'file(["{secret}"]...)',
        f'"%{{if true}}${{file("{secret}")}}%{{endif}}"',
        f'templatefile("{secret}", {{}})',
        'templatefile("reads.tpl", {})',
        f"""[for text in ["$${{file(\\"{secret}\\")}}"] : templatestring(text, {{}})][0]""",
        f'fileset("{tmp_path}", "*")',
        'fileset("../near", "../*")',
        'fileset("../near", ".{a,}./*")',
        'fileset(".", "up/*")',
    ]
    through_two_links = 'try(file("in/out"), "none")'
    found = values_of(folder, program, [*known, *unknown, through_two_links], as_json=as_json)
    assert found == known | dict.fromkeys(unknown) | {through_two_links: "none"}


@with_both
def test_the_report_says_unknown_and_why_for_what_is_not_read_or_run(tmp_path, program):
    (tmp_path / "secret").write_text(SECRET)
    outputs = {"zone": {"value": SECRET, "type": "string"}}
    (tmp_path / "state").write_text(json.dumps({"version": 4, "serial": 1, "outputs": outputs}))
    state = f"""
data "terraform_remote_state" "it" {{
  backend = "local"
  config  = {{ path = "{tmp_path}/state" }}
}}
"""
    from_state = server("two", availability_zone="data.terraform_remote_state.it.outputs.zone")
    main = state + server(availability_zone='file("../secret")') + from_state
    report = checked(folder := folder_of(tmp_path / "folder", main_tf=main), program)
    assert report.verdict == "unknown" and SECRET not in str(report)
    assert "file outside the folder" in str(report) and "from data.terraform_remote_state.it" in str(report)

    report = checked(folder_of(folder, main_tf=server(count='length(file("../secret"))')), program)
    assert report.verdict == "unknown" and "file outside the folder" in str(report)


@pytest.mark.parametrize(
    ("link", "text", "beside"),
    [
        ("more.tf", server(image_name=f'"{SECRET}"'), "main.tf"),
        ("terraform.tfvars", f"{SECRET} here", "main.tf"),
        ("more.tf.json", json.dumps({SECRET: {}}), "main.tf.json"),
        ("a.auto.tfvars", f"{SECRET} = one", "main.tf.json"),
        ("stacks/one/cdk.tf.json", json.dumps({SECRET: {}}), "manifest.json"),
    ],
    ids=lambda value: value[:16],
)
def test_no_link_brings_in_a_file_from_outside(tmp_path, link, text, beside):
    (tmp_path / "secret").write_text(text)
    (folder := tmp_path / "folder").joinpath(link).parent.mkdir(parents=True)
    (folder / link).symlink_to(tmp_path / "secret")
    (folder / beside).write_text('{"locals": {}}' if beside.endswith(".json") else "")
    report = checked(folder)
    assert report.verdict == "unknown" and "it is a link" in str(report) and SECRET not in str(report)


def test_a_link_into_a_module_is_followed(tmp_path):
    folder_of(tmp_path, root__main_tf='module "near" { source = "../near" }', near__one_tf=server())
    (tmp_path / "root/one.tf").symlink_to("../near/one.tf")
    assert checked(tmp_path / "root").stacks[0].servers == 2


@with_both
def test_a_module_from_elsewhere_is_read_only_where_it_was_downloaded(tmp_path, program):
    origin = folder_of(
        tmp_path / "origin-terraform",
        main_tf=PROVIDERS + server(image_name='file("${path.module}/os")'),
        os="linux",
    )
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ["init"], ["add", "."], ["commit", "-m", "Start"]:
        subprocess.run([*git, *words], check=True, capture_output=True)
    call = f'module "far" {{ source = "git::file://{origin}//." }}'
    folder = folder_of(tmp_path / "folder", main_tf=call)
    assert "downloads no module" in str(checked(folder, program))

    Terraform(folder, binary=program).init()
    report = checked(folder, program)
    assert (report.verdict, report.stacks[0].servers) == ("fits", 1)
    assert "not the one that it names" in str(
        checked(folder_of(folder, main_tf=call.replace("origin", "x")), program)
    )

    shutil.rmtree(folder / ".terraform/modules/far")
    (folder / ".terraform/modules/far").symlink_to(origin)
    assert checked(folder_of(folder, main_tf=call), program).verdict == "unknown"


@with_both
def test_other_providers_are_set_aside_and_never_installed(tmp_path, program):
    main = """
terraform {
  required_providers {
    os    = { source = "terraform-provider-openstack/openstack", version = "~> 3.0" }
    other = { source = "hashicorp/random", version = "0.0.0" }
  }
}
provider "os" { alias = "own" }
provider "other" { alias = "own" }
resource "other_name" "it" {
  provider = other.own
  for_each = toset(["az1", "az2"])
  zone     = each.key
  rule { open = true }
}
ephemeral "other_secret" "it" {}
data "other_text" "it" { count = 2 }
module "child" {
  source     = "./child"
  providers  = { openstack = os.own, other = other.own }
  zones      = [for key in keys(other_name.it) : other_name.it[key].zone]
  text       = join("", data.other_text.it[*].text)
  depends_on = [other_name.it, data.other_text.it]
}
"""
    arguments = {"count": "length(var.zones)", "availability_zone": "var.zones[count.index]"}
    child = 'variable "zones" {}\nvariable "text" {}\n' + server(**arguments, user_data="var.text")
    more = {
        "resource": {
            "other_json": {
                "it": {"count": "${length(other_name.it)}", "size": "a${1}", "depends_on": ["other_name.it"]}
            },
            "terraform_data": {"it": {"input": "${other_json.it[0].size}", "depends_on": ["other_json.it"]}},
        }
    }
    folder_of(tmp_path, main_tf=main, child__main_tf=child, more_tf_json=json.dumps(more))
    report = checked(tmp_path, program)
    assert report.verdict == "fits", report
    assert [each.zone for each in report.stacks[0].hosts_needed] == ["az1", "az2"]


def test_a_function_that_is_not_let_in_is_not_called(tmp_path):
    report = checked(folder_of(tmp_path, main_tf='locals { it = filenew("x") }'))
    assert report.verdict == "unknown" and "`filenew`" in str(report)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('resorce "a" "b" {}', "resource"),
        ('data "\\u0065xternal" "b" {}', "wrong name"),
        ('resource "a" "made_by_hostspread_nulls" {}', "kept for"),
        ('module "a" { source = "./" }', "calls itself"),
        ('module "a" { source = "./missing" }', "no folder"),
    ],
)
def test_what_cannot_be_sorted_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        checked(folder_of(tmp_path, main_tf=text))


def test_terraform_before_1_6_is_given_no_option_that_it_lacks(tmp_path):
    old = tmp_path / "terraform"
    old.write_text(
        '#!/bin/sh\ncase "$*" in\n*\\ version) echo "Terraform v1.5.7" ;;\n'
        '*-test-directory*) echo "flag provided but not defined" >&2; exit 1 ;;\n'
        '*) exec terraform "$@" ;;\nesac\n'
    )
    old.chmod(0o755)
    assert checked(folder_of(tmp_path / "folder", main_tf=server()), os.path.relpath(old)).verdict == "fits"


@with_both
def test_a_group_from_outside_is_not_taken_for_the_folders_own(tmp_path, program):
    def member(name, group):
        return server(name).replace("\n}", f"\n  scheduler_hints {{ group = {group} }}\n}}")

    group = 'resource "openstack_compute_servergroup_v2" "it" {\n name = "it"\n policies = ["affinity"]\n}\n'
    main = group + member("one", "openstack_compute_servergroup_v2.it.id") + member("two", 'file("../id")')
    assert "the server group is unknown" in str(checked(folder_of(tmp_path, main_tf=main), program))
