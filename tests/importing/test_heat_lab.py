"""Taking a running Heat stack over, and making Heat let go."""

import json

import pytest
import yaml

from tests.importing.promise import assert_takes_over, facts
from tests.support.commands import hostspread
from tests.support.corpus import affinity_guide, needs_shared
from tests.support.project import new_project
from tests.support.stacks import read_stacks
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

MEMBER = """
heat_template_version: 2021-04-16
parameters: {subnet: {type: string}, group: {type: string}, firewall: {type: string}}
resources:
  box:
    type: OS::Nova::Server
    properties:
      image: linux
      flavor: m1.small
      user_data: "#!/bin/sh"
      user_data_format: RAW
      security_groups: [{get_param: firewall}]
      networks: [{subnet: {get_param: subnet}}]
      scheduler_hints: {group: {get_param: group}}
  disk: {type: OS::Cinder::Volume, properties: {size: 1}}
  plug:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: box}, volume_id: {get_resource: disk}}
"""
NESTED = """
heat_template_version: 2021-04-16
parameters: {size: {type: number, default: 1}}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/24}}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  joint:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules: [{protocol: tcp, port_range_min: 22, port_range_max: 22}, {remote_mode: remote_group_id}]
  apart: {type: OS::Nova::ServerGroup, properties: {policies: [soft-anti-affinity]}}
  door:
    type: OS::Neutron::Port
    properties: {fixed_ips: [{subnet: {get_resource: subnet}}], network: {get_resource: net}}
  address: {type: OS::Neutron::FloatingIP, properties: {floating_network: public}}
  tie:
    type: OS::Neutron::FloatingIPAssociation
    depends_on: joint
    properties: {floatingip_id: {get_resource: address}, port_id: {get_resource: door}}
  members:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: size}
      resource_def:
        type: member.yaml
        properties:
          subnet: {get_resource: subnet}
          group: {get_resource: apart}
          firewall: {get_resource: firewall}
"""


class Running:
    def __init__(self, project, folder, text, files, **parameters):
        self.project, self.folder, self.heat = project, folder, project.cloud.orchestration
        (folder / "shop.yaml").write_text(text)
        for name, content in files.items():
            (folder / name).write_text(content)
        self.template = json.loads(json.dumps(yaml.safe_load(text), default=str))
        self.options = {"files": files, "parameters": parameters}
        self.stack = self.heat.create_stack(name="old", template=self.template, **self.options)
        self.wait("CREATE_COMPLETE")

    def wait(self, status):
        wait_for(
            lambda: self.heat.get_stack(self.stack.id).status.startswith(
                (status, status.replace("COMPLETE", "FAILED"))
            ),
            status,
        )
        assert (stack := self.heat.get_stack(self.stack.id)).status == status, stack.status_reason

    def synth(self, *options, status=0):
        return hostspread(
            "synth", "shop.yaml", *options, cwd=self.folder, env=self.project.env, status=status
        )

    def take_over(self, *options):
        self.synth("--from-stack", "old", *options)
        terraform = self.project.terraform(read_stacks(self.folder / "cdktf.out")["shop"].folder)
        with new_project(self.project.lab) as other:
            refused = other.terraform(terraform.folder).run("plan", status=1).output
        assert "This program was imported from project" in " ".join(refused.split())
        assert_takes_over(self.project, terraform)

        # As the manual says.
        before = facts(self.project)
        for resource in self.template["resources"].values():
            resource["deletion_policy"] = "Retain"
        self.heat.update_stack(self.stack.id, template=self.template, **self.options)
        self.wait("UPDATE_COMPLETE")
        self.heat.delete_stack(self.stack.id)
        wait_for(lambda: not list(self.heat.stacks()), "Heat to let go")
        assert facts(self.project) == before

        self.synth(*options)
        terraform.assert_plans_empty()


def test_nested_stacks_and_groups(project, tmp_path):
    running = Running(project, tmp_path, NESTED, {"member.yaml": MEMBER}, size=2)
    assert "add -p size=VALUE" in running.synth("--from-stack", "old", status=2).stderr
    assert "did you mean 'old'" in running.synth("--from-stack", "olde", status=2).stderr
    running.take_over("-p", "size=2")


@needs_shared
def test_the_affinity_guide(project, tmp_path):
    top, member = affinity_guide()
    Running(project, tmp_path, top, {"server.yaml": member}).take_over()
