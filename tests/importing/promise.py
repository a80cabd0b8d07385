"""Imports a project as a user would, and holds the result to the promise."""

import sys

from tests.support.commands import hostspread, run
from tests.support.stacks import read_stacks
from tests.support.terraform import actions


class Imported:
    def __init__(self, project, folder, *options, admin=False):
        self.project, self.folder, self.admin = project, folder, admin
        env = project.admin_env if admin else project.env
        self.said = hostspread("import", "-o", folder, *options, env=env).stdout
        self.main = folder / "main.py"
        print(self.said, self.main.read_text("utf-8"))
        self.synthesize()

    def synthesize(self):
        run(sys.executable, "main.py", cwd=self.folder)
        (stack,) = read_stacks(self.folder / "cdktf.out").values()
        self.terraform = self.project.terraform(stack.folder, admin=self.admin)

    def edit(self, old, new):
        text = self.main.read_text("utf-8")
        assert old in text, text
        self.main.write_text(text.replace(old, new, 1), "utf-8")
        self.synthesize()

    def guard(self, status=0):
        self.terraform.plan()
        return hostspread(
            "guard", self.terraform.folder / "plan.json", env=self.project.env, status=status
        ).stdout


def facts(project):
    """What a running service depends on."""
    neutron, own = project.cloud.network, {"project_id": project.id}
    return {
        "servers": {
            s.id: (
                s.name,
                s.status,
                s.host_id,
                s.launched_at,
                sorted(v.id for v in s.attached_volumes),
                _own(s.metadata),
            )
            for s in project.cloud.compute.servers()
        },
        "ports": {
            p.id: (
                p.fixed_ips,
                sorted(p.security_group_ids),
                sorted(p.allowed_address_pairs, key=str),
                "" if p.description.startswith("hostspread:") else p.description,
            )
            for p in neutron.ports(**own)
        },
        "subnets": {
            s.id: (s.is_dhcp_enabled, s.gateway_ip, s.dns_nameservers, s.description)
            for s in neutron.subnets(**own)
        },
        "floating": {each.id: each.port_id for each in neutron.ips(**own)},
        "rules": {each.id for each in neutron.security_group_rules(**own)},
        "volumes": {
            v.id: (v.size, v.volume_type, v.description or "") for v in project.cloud.block_storage.volumes()
        },
    }


def _own(metadata):
    return {key: value for key, value in metadata.items() if not key.startswith("hostspread:")}


def assert_takes_over(project, terraform):
    """The first plan only imports and updates in place, harms nothing, and the second is empty."""
    before, plan = facts(project), terraform.plan()
    changes = [each for each in plan["resource_changes"] if each["mode"] == "managed"]
    changes = [each for each in changes if each["type"] != "terraform_data"]
    others = {
        at: steps for at, steps in actions(plan).items() if steps != ["update"] and "terraform_data" not in at
    }
    assert not others, (
        others,
        [each["change"].get("replace_paths") for each in changes if each["address"] in others],
    )
    assert [each["address"] for each in changes if "importing" not in each["change"]] == []
    guarded = hostspread("guard", terraform.folder / "plan.json", "--format=json", env=project.env).json
    assert guarded["outages"] == [] and [f for f in guarded["findings"] if f["severity"] != "info"] == []
    terraform.run("apply", "tfplan")
    terraform.assert_plans_empty()
    assert facts(project) == before and project.guests.damage() == []
