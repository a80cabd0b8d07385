"""What the real Ansible and SSH make of a file. Neither connects to anything."""

from tests.support.commands import run
from tools.programs import SSH


def ansible_inventory(path):
    """Hosts' variables, and groups' hosts. Text that Ansible would not evaluate is in `__ansible_unsafe`."""
    env = {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "1", "ANSIBLE_HOME": str(path.parent), "LC_ALL": "C.UTF-8"}
    result = run("ansible-inventory", "-i", path, "--list", env=env)
    assert "[WARNING]" not in result.stderr, result.stderr
    groups = result.json
    return groups.pop("_meta")["hostvars"], {
        name: group["hosts"] for name, group in groups.items() if name != "all"
    }


def ssh_options(*arguments):
    lines = run(SSH, "-G", "-T", *arguments).stdout.splitlines()
    return dict(line.split(" ", 1) for line in lines)
