# Every kind of thing that a tenant can make, with the spellings and defaults that are easy to get wrong.
heat_template_version: rocky

parameters:
  image_id: {type: string, constraints: [custom_constraint: glance.image]}
  public_id: {type: string}
  existing_net: {type: string}
  password: {type: string, hidden: true, constraints: [length: {min: 4}, allowed_pattern: "[^ ]+"]}

resources:
  net: {type: OS::Neutron::Net, properties: {name: inside, tags: [a]}}
  subnet:
    type: OS::Neutron::Subnet
    properties:
      network_id: {get_resource: net}
      cidr: 10.1.0.0/24
      dns_nameservers: [192.0.2.2, 192.0.2.1]
      allocation_pools: [{start: 10.1.0.100, end: 10.1.0.199}]
      host_routes: [{destination: 192.0.2.0/24, nexthop: 10.1.0.9}]
  back.net: {type: OS::Neutron::Net, properties: {value_specs: {mtu: 1400}}}
  no_gateway: {type: OS::Neutron::Subnet, properties: {network: {get_resource: back.net}, cidr: 10.2.0.0/24, gateway_ip: null}}
  existing: {type: OS::Neutron::Net, external_id: {get_param: existing_net}}
  router: {type: OS::Neutron::Router}
  gateway: {type: OS::Neutron::RouterGateway, properties: {router_id: {get_resource: router}, network: public}}
  interface: {type: OS::Neutron::RouterInterface, properties: {router_id: {get_resource: router}, subnet_id: {get_resource: subnet}}}
  routes:
    type: OS::Neutron::ExtraRouteSet
    depends_on: interface
    properties:
      router: {get_resource: router}
      routes: [{destination: 10.8.0.0/16, nexthop: 10.1.0.9}, {destination: 10.9.0.0/16, nexthop: 10.1.0.9}]
  ranges: {type: OS::Neutron::SubnetPool, properties: {prefixes: [10.4.0.0/16], default_prefixlen: 26}}
  carved_net: {type: OS::Neutron::Net}
  two_ranges: {type: OS::Neutron::Net}
  low: {type: OS::Neutron::Subnet, properties: {network: {get_resource: two_ranges}, cidr: 10.5.0.0/24}}
  high: {type: OS::Neutron::Subnet, properties: {network: {get_resource: two_ranges}, cidr: 10.6.0.0/24}}
  in_either: {type: OS::Neutron::Port, properties: {network: {get_resource: two_ranges}, fixed_ips: [ip_address: 10.6.0.7]}}
  carved: {type: OS::Neutron::Subnet, properties: {network: {get_resource: carved_net}, subnetpool: {get_resource: ranges}}}

  open:
    type: OS::Neutron::SecurityGroup
    properties:
      name: open
      rules:
        repeat:
          for_each: {"%port%": ["22", "443"]}
          template: {protocol: tcp, port_range_min: "%port%", port_range_max: "%port%", remote_ip_prefix: 192.0.2.0/24}
  closed:
    type: OS::Neutron::SecurityGroup
    description: stands in for the property
    properties:
      rules:
        - {direction: egress, protocol: udp, port_range_min: 53, port_range_max: 53}
        - {remote_mode: remote_group_id}
        - {protocol: icmp, port_range_min: 8, remote_mode: remote_group_id, remote_group_id: {get_resource: open}}
        - {protocol: udp, remote_group_id: {get_resource: open}}
  separate:
    type: OS::Neutron::SecurityGroupRule
    properties: {security_group: {get_resource: open}, direction: egress, remote_group: default}

  port:
    type: OS::Neutron::Port
    depends_on: open
    properties:
      network: {get_resource: net}
      fixed_ips: []
      security_groups: [open, {get_resource: closed}]
      allowed_address_pairs: [{ip_address: 10.1.0.50}]
  bare_port:
    type: OS::Neutron::Port
    depends_on: on_port  # or Neutron might hand it that server's fixed address
    properties: {network: {get_resource: back.net}, security_groups: []}
  default_port:
    type: OS::Neutron::Port
    properties: {network: {get_resource: net}, fixed_ips: [{subnet_id: {get_resource: subnet}, ip_address: 10.1.0.9}]}
  trunk:
    type: OS::Neutron::Trunk
    properties:
      port: {get_resource: default_port}
      sub_ports: [{port: {get_resource: bare_port}, segmentation_type: vlan, segmentation_id: "7"}]
  floating:
    type: OS::Neutron::FloatingIP
    depends_on: [interface, gateway]  # Heat does not always see that Neutron needs both first
    properties: {floating_network_id: {get_param: public_id}, port_id: {get_resource: port}}
  second_floating: {type: OS::Neutron::FloatingIP, depends_on: [interface, gateway], properties: {floating_network: public}}
  third_floating: {type: OS::Nova::FloatingIP, depends_on: [interface, gateway], properties: {pool: public}}
  association:
    type: OS::Nova::FloatingIPAssociation
    properties: {floating_ip: {get_resource: third_floating}, server_id: {get_attr: [members, resource.1]}}

  key:
    type: OS::Nova::KeyPair
    properties:
      name: a-key
      public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
  same_key: {type: OS::Nova::KeyPair, external_id: key-there}
  apart: {type: OS::Nova::ServerGroup, properties: {rules: {max_server_per_host: 2}}}
  near: {type: OS::Nova::ServerGroup, properties: {policies: [soft-affinity, anti-affinity]}}
  random: {type: OS::Heat::RandomString}
  config:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config:
        password: {get_param: password}
        runcmd: [{list_join: [" ", ["ping ${HOME}", {get_attr: [port, fixed_ips, 0, ip_address]}]]}]
  script: {type: OS::Heat::SoftwareConfig, properties: {config: "#!/bin/sh\necho ${x} %{y}\n"}}
  inner_parts: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_resource: script}, filename: x-shellscript.sh}]}}
  parts:
    type: OS::Heat::MultipartMime
    properties:
      parts:
        - {config: {get_resource: config}, subtype: cloud-config}
        - {config: {get_resource: inner_parts}, type: multipart}
        - {config: {list_join: [" ", [café, {get_attr: [port, mac_address]}]]}}

  on_port:
    type: OS::Nova::Server
    depends_on: floating  # the lab's Nova learns a server's addresses only when it builds it
    properties:
      image: {get_param: image_id}
      flavor: m1.small
      key_name: {get_resource: key}
      networks: [{port: {get_resource: port}}, {network: {get_resource: back.net}, fixed_ip: 10.2.0.20}]
      metadata: {text: a, number: 1, flag: true, map: {b: [1]}}
      tags: [web]
      config_drive: "True"
      user_data_format: RAW
      user_data: {get_resource: parts}
  from_volume:
    type: OS::Nova::Server
    properties:
      name: from-volume
      flavor: m1.small
      block_device_mapping_v2:
        - {image: linux, volume_size: "1", delete_on_termination: true, boot_index: 0}
        - {volume_id: {get_resource: spare}, boot_index: -1}
      security_groups: [{get_resource: open}]
      networks:
        - subnet: {get_resource: subnet}
          floating_ip: {get_resource: second_floating}
          port_extra_properties: {allowed_address_pairs: [{ip_address: 10.1.0.51}]}
        - uuid: {get_param: existing_net}
      user_data: "#!/bin/sh\necho wrapped by default\n"
  members:
    type: OS::Heat::ResourceGroup
    depends_on: subnet
    properties:
      count: 2
      removal_policies: [{resource_list: ["0"]}]
      resource_def:
        type: OS::Nova::Server
        properties:
          name: member-%index%
          image: linux
          flavor: m1.small
          networks: [{network: inside}]
          scheduler_hints: {group: {get_resource: apart}}
          user_data_format: RAW
          user_data: {str_replace: {template: "peer $ip$ of %index%", params: {ip: {get_attr: [port, fixed_ips, 0, ip_address]}}}}
  volume: {type: OS::Cinder::Volume, properties: {size: "1", metadata: {use: data}}}
  spare: {type: OS::Cinder::Volume, properties: {size: 1}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: on_port}, volume_id: {get_resource: volume}, mountpoint: /dev/vdc}

  balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}}}
  listener: {type: OS::Octavia::Listener, properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: "80"}}
  pool:
    type: OS::Octavia::Pool
    properties: {listener: {get_resource: listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN, session_persistence: {type: SOURCE_IP}}
  monitor: {type: OS::Octavia::HealthMonitor, properties: {pool: {get_resource: pool}, type: HTTP, delay: 5, timeout: 3, max_retries: 2}}
  member:
    type: OS::Octavia::PoolMember
    properties: {pool: {get_resource: pool}, address: {get_attr: [members, resource.2.first_address]}, protocol_port: 8080}
  redirect:
    type: OS::Octavia::L7Policy
    properties: {listener: {get_resource: listener}, action: REDIRECT_TO_URL, redirect_url: "https://example.com/"}
  old_paths:
    type: OS::Octavia::L7Rule
    properties: {l7policy: {get_resource: redirect}, type: PATH, compare_type: STARTS_WITH, value: /old, invert: true}

  address: {type: OS::Heat::Value, properties: {value: {get_attr: [default_port, mac_address]}}}
  prefix: {type: OS::Heat::Value, properties: {value: {str_split: [":", {get_attr: [address, value]}]}}}
  listed: {type: listed.yaml, properties: {items: [a, {get_attr: [address, value]}]}}
  listed_maps: {type: listed.yaml, properties: {items: [{a: b}, {c: d}]}}
  from_one:
    type: OS::Neutron::SecurityGroup
    properties:
      rules: [remote_ip_prefix: {list_join: [/, [{get_attr: [third_floating, ip]}, "32"]]}]

outputs:
  references: {value: [get_resource: key, get_resource: floating, get_resource: attachment, get_attr: [members, refs]]}
  port:
    value: [get_attr: [port, fixed_ips], get_attr: [default_port, fixed_ips], get_attr: [port, subnets, 0, cidr],
            get_attr: [port, network, name], get_attr: [port, show, name], get_attr: [in_either, fixed_ips]]
  server:
    value:
      - get_attr: [on_port, first_address]
      - get_attr: [on_port, networks]
      - get_attr: [on_port, networks, inside, 1]
      - get_attr: [on_port, networks, {get_resource: back.net}, 0]
      - get_attr: [on_port, addresses, inside, 0, addr]
      - get_attr: [on_port, addresses, inside, 1, port]
      - get_attr: [on_port, show, key_name]
      - get_attr: [members, resource.2.networks, inside]
      - get_attr: [members, resource.2.addresses, inside, 0, OS-EXT-IPS:type]
      - get_attr: [from_volume, networks, inside]
  others:
    value: [get_attr: [subnet, gateway_ip], get_attr: [no_gateway, gateway_ip], get_attr: [no_gateway, allocation_pools],
            get_attr: [existing, name], get_attr: [existing, admin_state_up],
            get_attr: [floating, floating_ip_address],
            get_attr: [third_floating, ip], get_attr: [volume, size], get_attr: [balancer, vip_address],
            get_attr: [router, external_gateway_info, network_id], get_attr: [pool, members],
            get_attr: [floating, port_id], get_attr: [floating, fixed_ip_address], get_attr: [same_key, public_key],
            get_attr: [listener, default_pool_id], get_attr: [listed, items], get_attr: [listed_maps, items]]
  random: {value: {get_resource: random}}
  functions_at_apply:
    value:
      - str_split: [":", {get_attr: [address, value]}, 0]
      - digest: [sha1, {str_split: [":", {get_attr: [address, value]}, 1]}]
      - contains: [fa, {get_attr: [prefix, value]}]
      - list_join: [":", {get_attr: [prefix, value]}]
      - list_join: [",", {repeat: {for_each: {"%id%": {get_attr: [default_port, security_groups]}}, template: "id=%id%"}}]
      - list_concat: [[first], {get_attr: [default_port, security_groups]}]
      - list_concat_unique: [{get_attr: [default_port, security_groups]}, {get_attr: [default_port, security_groups]}]
      - filter: [[{get_resource: open}], {get_attr: [port, security_groups]}]
      - map_merge: [{a: 1}, {get_attr: [no_gateway, allocation_pools, 0]}]
      - map_replace: [{get_attr: [no_gateway, allocation_pools, 0]}, {keys: {start: first}, values: {10.2.0.254: last}}]
      - make_url: {scheme: http, password: {get_param: password}, username: u, host: {get_attr: [balancer, vip_address]}}
      - str_replace: {template: {get_param: password}, params: {se: SE, s: "-", $: {a: {get_resource: net}}}}
      - yaql: {expression: "$.data.select('tcp://' + $).join(' ')", data: {get_attr: [members, first_address]}}
      - yaql: {expression: $.data.toUpper(), data: {get_attr: [prefix, value, 0]}}
      - str_split: [":", {get_attr: [address, value]}, -5]
      - contains: ["16:3e", {get_attr: [address, value]}]
      - contains: [{a: [fa]}, [{a: [{get_attr: [prefix, value, 0]}]}, {b: 1}, [2]]]
      - map_replace: [{a: {get_attr: [prefix, value, 0]}}, {values: {fa: replaced}}]
      - make_url: {scheme: http, host: h, path: {get_attr: [prefix, value, 0]}}
      - repeat:
          for_each: {"%by%": ["-", "+"]}
          template: {str_split: [":16", {list_join: ["%by%", [a, {get_attr: [address, value]}]]}, 0]}
