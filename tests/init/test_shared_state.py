"""`init --s3` and `init --terraform-cloud`."""

import json
import sys

import pytest

from hostspread.cli.main import main
from tests.support.commands import hostspread, run

KEYS = {"AWS_ACCESS_KEY_ID": "my-access-key", "AWS_SECRET_ACCESS_KEY": "my-secret-key"}


def settings_of(folder):
    run(sys.executable, "main.py", cwd=folder, env=KEYS)
    files = folder.glob("cdktf.out/stacks/*/cdk.tf.json")
    return {file.parent.name: json.loads(file.read_bytes())["terraform"] for file in files}


@pytest.mark.slow
@pytest.mark.parametrize("engine", [[], ["--cdktn"]])
def test_each_stack_gets_a_locked_state_of_its_own_and_no_key_is_written(tmp_path, engine):
    folder = tmp_path / "shop"
    said = hostspread(
        "init", folder, "--s3", "https://s3.example.org:8080/state/a/b/", *engine, env=KEYS
    ).stdout
    assert "a/b/shop.tfstate in the bucket state" in said and "hostspread roll" in said
    program = folder / "main.py"
    more = 'ServerPool(OpenStackStack(app, "more"), "web", subnet=subnet, flavor="f", image="i", count=1)'
    program.write_text(program.read_text().replace("db = ", f"{more}\ndb = "))
    backends = {name: settings["backend"]["s3"] for name, settings in settings_of(folder).items()}

    assert [backends[name].pop("key") for name in ("shop", "more")] == [
        "a/b/shop.tfstate",
        "a/b/more.tfstate",
    ]
    skipped = "credentials_validation metadata_api_check region_validation requesting_account_id s3_checksum"
    assert (
        backends["shop"]
        == backends["more"]
        == {
            "bucket": "state",
            "endpoints": {"s3": "https://s3.example.org:8080"},
            "region": "us-east-1",
            "use_lockfile": True,
            "use_path_style": True,
        }
        | {f"skip_{name}": True for name in skipped.split()}
    )
    reader = json.loads((folder / "cdktf.out/stacks/more/cdk.tf.json").read_bytes())
    [remote_state] = reader["data"]["terraform_remote_state"].values()
    assert remote_state["config"] | {"use_lockfile": True} == backends["shop"] | {"key": "a/b/shop.tfstate"}
    written = said + "".join(file.read_text() for file in folder.rglob("*.*") if file.is_file())
    assert not any(key in written for key in KEYS.values())
    assert json.loads((folder / "cdktf.json").read_bytes())["app"] == "python main.py"


@pytest.mark.slow
def test_terraform_cloud_gets_a_workspace_for_the_stack(tmp_path):
    said = hostspread("init", tmp_path / "shop", "--terraform-cloud", "tfe.example.org/acme").stdout
    assert "terraform login tfe.example.org" in said and not list(tmp_path.glob("shop/*.tfstate"))
    expected = {"hostname": "tfe.example.org", "organization": "acme", "workspaces": {"name": "shop"}}
    assert settings_of(tmp_path / "shop")["shop"]["cloud"] == expected


def test_a_shared_program_names_no_entry_of_clouds_yaml(project, tmp_path):
    env = {"OS_CLIENT_CONFIG_FILE": str(project.lab.state / "clouds.yaml")}
    said = hostspread("init", tmp_path, "--os-cloud=lab", "--s3=https://s3.example.org/state", env=env).stdout
    assert "export OS_CLOUD=lab" in said and "cloud=" not in (tmp_path / "main.py").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        ["--s3", ""],
        ["--s3", "s3://state"],
        ["--s3", "https://s3.example.org"],
        ["--s3", "https://me:secret@s3.example.org/state"],
        ["--s3", "https://s3.example.org/state?key=secret"],
        ["--s3", "https://s3.example.org/state/{1+1}"],
        ["--s3", "https://s3.example.org/state/../other"],
        ["--terraform-cloud", "https://tfe.example.org/acme"],
        ["--terraform-cloud", "my company"],
        ["--terraform-cloud", "acme", "--stack", "v1.2"],
    ],
)
def test_a_bad_address_writes_nothing_and_shows_no_secret(tmp_path, capsys, flags):
    assert main(["init", str(tmp_path / "shop"), *flags]) == 2
    said = capsys.readouterr().err
    assert flags[0] in said and "secret" not in said and not list(tmp_path.iterdir())
