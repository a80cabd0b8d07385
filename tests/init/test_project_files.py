"""The files around the program, which `init` and `import` both write."""

import json
import stat

import pytest

from hostspread.cli.main import main
from tests.support.commands import run

SECRET = ["p", "p.json", "plan.json", "plan.bin", "tfplan", "state.json", "terraform.shop.tfstate"]
SECRET += ["terraform.shop.tfstate.backup", "clouds.yaml", "secure.yaml", "prod.tfvars", "demo-openrc.sh"]
KEPT = ["main.py", "planner.py", "imported.json", "cdktf.json", "cloud.yaml", "key.pub", "app/p"]
STATE = json.dumps({"version": 4, "resources": [{"mode": "managed"}]})
CONFIGURATION = "cdktf.out/stacks/old/cdk.tf.json"


def ignored(folder, names):
    run("git", "init", "--quiet", cwd=folder)
    return run("git", "check-ignore", *names, cwd=folder).stdout.split()


def test_git_ignores_what_can_hold_secrets_and_other_users_cannot_read_it(tmp_path):
    folder = tmp_path / "shop"
    assert main(["init", str(folder)]) == 0
    assert ignored(folder, SECRET + KEPT) == SECRET
    private = folder, folder / "main.py", folder / "terraform.shop.tfstate"
    assert [stat.S_IMODE(each.stat().st_mode) for each in private] == [0o700, 0o600, 0o600]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("own", ["notes.txt", "notes.txt\r\n*.tfstate\r\n"])
def test_the_user_s_own_gitignore_is_added_to(tmp_path, own, encoding):
    (tmp_path / ".gitignore").write_bytes(own.encode(encoding))
    assert main(["init", str(tmp_path)]) == 0
    assert ignored(tmp_path, ["notes.txt", *SECRET]) == ["notes.txt", *SECRET]
    assert (tmp_path / ".gitignore").read_text().splitlines().count("*.tfstate") == 1


@pytest.mark.parametrize("command", [["init"], ["import", "--overwrite", "-o"]])
@pytest.mark.parametrize(
    "files",
    [
        {"terraform.shop.tfstate": STATE},
        {"terraform.other.tfstate": STATE[:-9]},
        {CONFIGURATION: '{"terraform": {"cloud": {}}}'},
        {CONFIGURATION: '{"terraform": {"backend": {"s3": {}}}}'},
        {CONFIGURATION: '{"terraform": {"backend": {"local": {"path": "../../../mine"}}}}', "mine": STATE},
    ],
)
def test_no_program_is_written_beside_a_state(tmp_path, capsys, command, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert main([*command, str(tmp_path)]) == 2
    assert "[project-has-state]" in capsys.readouterr().err and not (tmp_path / "main.py").exists()


@pytest.mark.parametrize("state", ["", '{"version": 4, "resources": []}'])
def test_an_empty_state_is_no_obstacle(tmp_path, state):
    (tmp_path / "terraform.shop.tfstate").write_text(state)
    assert main(["init", str(tmp_path)]) == 0
