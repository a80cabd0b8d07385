"""Times `hostspread synth` on a Heat ResourceGroup. `benchmarks.formats` times the third-party templates."""

from benchmarks.measure import hostspread, measure, options, print_results, workspace

GROUP = """
heat_template_version: rocky
parameters:
  count: {type: number}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/16}}
  apart: {type: OS::Nova::ServerGroup, properties: {policies: [soft-anti-affinity]}}
  web:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def:
        type: member.yaml
        properties: {name: web-%index%, net: {get_resource: net}, group: {get_resource: apart}}
outputs:
  addresses: {value: {get_attr: [web, address]}}
"""

MEMBER = """
heat_template_version: rocky
parameters:
  name: {type: string}
  net: {type: string}
  group: {type: string}
resources:
  port: {type: OS::Neutron::Port, properties: {network: {get_param: net}}}
  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: name}
      image: linux
      flavor: m1.small
      networks: [{port: {get_resource: port}}]
      scheduler_hints: {group: {get_param: group}}
      user_data_format: RAW
      user_data:
        str_replace:
          template: "#!/bin/sh\\necho $address ${HOSTNAME} >> /etc/hosts\\n"
          params: {$address: {get_attr: [port, fixed_ips, 0, ip_address]}}
outputs:
  address: {value: {get_attr: [server, first_address]}}
"""


def main() -> None:
    runs = options(__doc__).runs
    with workspace() as folder:
        (folder / "group.yaml").write_text(GROUP)
        (folder / "member.yaml").write_text(MEMBER)
        commands = {
            f"ResourceGroup of {count:,} servers with ports, in a server group": hostspread(
                "synth", folder / "group.yaml", "-p", f"count={count}", "-o", folder / "out", cwd=folder
            )
            for count in (10, 100, 1000)
        }
        print_results(measure(commands, runs))


if __name__ == "__main__":
    main()
