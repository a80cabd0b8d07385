# Small valid configurations, and other values for their arguments. Some of those are valid too.
# `@name` is the case's own name, `@net` two bytes of an address that are its own, and `@256` that many letters.
# `${port.x.id}` refers to a resource. One that is not called `x` or `y` is shared among the cases of an apply.

shared:
  network.main: {name: main}
  subnet.main: {network_id: "${network.main.id}", cidr: 10.0.0.0/8, allocation_pool: [{start: 10.255.0.1, end: 10.255.9.1}]}
  network.ranges: {name: ranges}
  network.bare: {name: bare}
  network.open: {name: open, port_security_enabled: false}
  subnet.open: {network_id: "${network.open.id}", cidr: 172.16.0.0/24}
  network.six: {name: six}
  subnet.six: {network_id: "${network.six.id}", cidr: "fd00:6::/64", ip_version: 6, ipv6_address_mode: slaac, ipv6_ra_mode: slaac}
  firewall.main: {name: main}
  router.main: {name: main, external_network_id: "${outside.public.id}"}
  interface.main: {router_id: "${router.main.id}", subnet_id: "${subnet.main.id}"}
  volume.main: {name: main, size: 2, availability_zone: az1}
  balancer.main: {name: main, vip_subnet_id: "${subnet.main.id}"}
  balancer.pools: {name: pools, vip_subnet_id: "${subnet.main.id}"}
  balancer.checks: {name: checks, vip_subnet_id: "${subnet.main.id}"}
  zone.main: {name: "shop.example.org.", email: hostmaster@example.org}
  outside.public: {name: public}
  image.linux: {name: linux}

bases:
  key pair:
    key.x: {name: "@name", public_key: &key ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f}
  group:
    group.x: {name: "@name", policies: [anti-affinity]}
  network:
    network.x: {name: "@name"}
  subnet:
    subnet.x: {network_id: "${network.ranges.id}", cidr: 10.@net.0/24}
  IPv6 subnet:
    subnet.x: {network_id: "${network.ranges.id}", cidr: "fd00:@number::/64", ip_version: 6}
  port:
    port.x: {network_id: "${network.main.id}", fixed_ip: [{subnet_id: "${subnet.main.id}"}]}
  router:
    router.x: {name: "@name"}
  interface:
    subnet.x: {network_id: "${network.ranges.id}", cidr: 10.@net.0/24}
    router.x: {name: "@name"}
    interface.x: {router_id: "${router.x.id}", subnet_id: "${subnet.x.id}"}
  route:
    subnet.x: {network_id: "${network.ranges.id}", cidr: 10.@net.0/24}
    subnet_route.x: {subnet_id: "${subnet.x.id}", destination_cidr: 192.0.2.0/24, next_hop: 10.@net.9}
  floating IP:
    port.x: {network_id: "${network.main.id}", fixed_ip: [{subnet_id: "${subnet.main.id}", ip_address: 10.@net.7}]}
    floating.x: {pool: public, port_id: "${port.x.id}", depends_on: [interface.main]}
  security group:
    firewall.x: {name: "@name"}
  rule:
    firewall.x: {name: "@name"}
    rule.x: {security_group_id: "${firewall.x.id}", direction: ingress, ethertype: IPv4, protocol: tcp, port_range_min: 22, port_range_max: 22}
  volume:
    volume.x: {name: "@name", size: 1}
  copy:
    volume.x: {name: "@name", size: 2, source_vol_id: "${volume.main.id}"}
  server:
    server.x: &server {name: "@name", flavor_name: m1.small, image_name: linux, network_mode: none}
  server with a network:
    server.x: {<<: *server, network_mode: null, network: [{uuid: "${network.main.id}"}], depends_on: [subnet.main, subnet.open, subnet.six]}
  server with a port:
    port.x: {network_id: "${network.main.id}", fixed_ip: [{subnet_id: "${subnet.main.id}"}]}
    server.x: {<<: *server, network_mode: null, network: [{port: "${port.x.id}"}]}
  balancer:
    balancer.x: {name: "@name", vip_subnet_id: "${subnet.main.id}"}
  listener:
    listener.x: {loadbalancer_id: "${balancer.main.id}", protocol: HTTP, protocol_port: "@number"}
  member:
    pool.x: &pool {loadbalancer_id: "${balancer.pools.id}", protocol: HTTP, lb_method: ROUND_ROBIN}
    member.x: {pool_id: "${pool.x.id}", address: 10.0.0.9, protocol_port: 80}
  monitor:
    pool.x: {<<: *pool, loadbalancer_id: "${balancer.checks.id}"}
    monitor.x: {pool_id: "${pool.x.id}", type: HTTP, delay: 5, timeout: 3, max_retries: 2}
  attachment:
    server.x: *server
    volume.x: {name: "@name", size: 1}
    attach.x: {instance_id: "${server.x.id}", volume_id: "${volume.x.id}"}
  second port:
    server.x: *server
    plug.x: {instance_id: "${server.x.id}", network_id: "${network.main.id}", depends_on: [subnet.main]}
  router's route:
    router_route.x: {router_id: "${interface.main.router_id}", destination_cidr: 192.@net.0/24, next_hop: 10.0.0.9}
  members:
    pool.x: *pool
    members.x: {pool_id: "${pool.x.id}", member: [&member {address: 10.0.0.9, protocol_port: 80}]}
  zone:
    zone.x: {name: "@name.example.org.", email: hostmaster@example.org}
  record:
    record.x: {zone_id: "${zone.main.id}", name: "@name.shop.example.org.", type: A, records: [192.0.2.1]}

changes:
  key pair:
    key.x name: ["@name a_b", "@name.pub", "me@@name", "@name/a", "@name-é", "@256", " @name"]
    key.x public_key:
      - null
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAA
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5
      - ssh-rsa AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
      - AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
      - "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f me@laptop\n"
      - " ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
      - ~/.ssh/id_ed25519.pub
      - ssh-rsa AAAAB3NzaC1yc2E...
  group:
    group.x name: [" @name", "@name ", "@name é", "@255", "@256", "@name\tb"]
    group.x policies: [[affinity], [soft-affinity], [soft-anti-affinity], [Anti-Affinity], [spread], [], null]
    group.x rules: [[{max_server_per_host: 2}], [{max_server_per_host: 0}]]
  network:
    network.x name: [" @name ", "@name é", "@256"]
    network.x description: ["@255", "@256"]
    network.x mtu: [1400, 68, 67, 10, -1, 9000]
    network.x tags: [[a, b], ["a,b"], [a/b], ["@61"], ["@256"], [""]]
    network.x admin_state_up: [false]
    network.x port_security_enabled: [false]
    network.x shared: [true, false]
    network.x external: [true, false]
    network.x dns_domain: [example.org., example.org]
    network.x availability_zone_hints: [[az9]]
    network.x segments: [[{network_type: vlan}]]
    network.x tenant_id: [0123456789abcdef0123456789abcdef]
  subnet:
    subnet.x cidr: [10.@net.0/29, 10.@net.0/30, 10.@net.0/31, 10.@net.5/24, 10.@net.0, 224.@net.0/24, 127.@net.0/24, 0.0.0.0/24, 10.@net.0/33, 100.@net.0/24]
    subnet.x gateway_ip: [10.@net.254, 10.@net.0, 10.@net.255, 192.0.2.1, "fd00::1", 10.@net.1/24]
    subnet.x no_gateway: [true]
    subnet.x enable_dhcp: [false]
    subnet.x ip_version: [6, 5]
    subnet.x ipv6_address_mode: [slaac]
    subnet.x dns_nameservers: [[192.0.2.1], [dns.example.org], [192.0.2.1, 192.0.2.1], ["fd00::1"], [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4, 192.0.2.5, 192.0.2.6]]
    subnet.x allocation_pool:
      - [{start: 10.@net.2, end: 10.@net.5}]
      - [{start: 10.@net.1, end: 10.@net.5}]
      - [{start: 10.@net.9, end: 10.@net.5}]
      - [{start: 10.@net.2, end: 10.@net.255}]
      - [{start: 10.@net.2, end: 10.@net.9}, {start: 10.@net.9, end: 10.@net.20}]
    subnet.x service_types: [["compute:nova"], [web]]
    subnet.x name: [" @name"]
    subnet.x tags: [[a], ["@256"]]
  IPv6 subnet:
    subnet.x cidr: ["fd00:@number::/80", "fd00:@number::/127", "FD00:@number::/64", "ff05:@number::/64", "::/64"]
    subnet.x ipv6_address_mode: [slaac, dhcpv6-stateful, dhcpv6-stateless, dhcp]
    subnet.x ipv6_ra_mode: [slaac, dhcpv6-stateful]
    subnet.x enable_dhcp: [false]
    subnet.x ip_version: [null]
    subnet.x gateway_ip: ["fd00:@number::1", "fe80::1", 10.0.0.1]
    subnet.x dns_nameservers: [["fd00::53"], [192.0.2.1]]
  port:
    port.x name: ["@256", "@name é", " @name"]
    port.x dns_name: [web, web_1]
    port.x admin_state_up: [false]
    port.x extra_dhcp_option: [[{name: mtu, value: "1400"}], [{name: mtu, value: "1400", ip_version: 5}]]
    port.x binding: [[{host_id: az1-host1}]]
    port.x mac_address: ["fa:16:3e:00:@bytes", "FA:16:3E:01:@bytes", "fa:16:3e", "00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"]
    port.x network_id: ["${network.open.id}"]
    port.x port_security_enabled: [false, true]
    port.x security_group_ids: [["${firewall.main.id}"], [default]]
    port.x no_security_groups: [true]
    port.x no_fixed_ip: [true]
    port.x device_owner: ["network:dhcp", mine]
    port.x tags: [[a], ["@256"]]
    port.x fixed_ip:
      - [{subnet_id: "${subnet.main.id}", ip_address: 10.@net.7}]
      - [{subnet_id: "${subnet.main.id}", ip_address: 192.0.2.7}]
      - [{subnet_id: "${subnet.main.id}", ip_address: 10.@net.7/8}]
      - [{subnet_id: "${subnet.main.id}"}, {subnet_id: "${subnet.main.id}"}]
      - [{subnet_id: "${subnet.open.id}"}]
      - [{subnet_id: "${network.main.id}"}]
      - [{subnet_id: main}]
    port.x allowed_address_pairs:
      - [{ip_address: 10.200.0.0/16}]
      - [{ip_address: 10.200.0.5/16}]
      - [{ip_address: 0.0.0.0/0}]
      - [{ip_address: 224.0.0.18}]
      - [{ip_address: vip}]
      - [{ip_address: 10.9.0.1, mac_address: "FA:16:3E:00:00:01"}]
      - [{ip_address: 10.200.0.1, mac_address: none}]
      - [{ip_address: 10.9.0.1}, {ip_address: 10.9.0.2}, {ip_address: 10.9.0.3}, {ip_address: 10.9.0.4}, {ip_address: 10.9.0.5}, {ip_address: 10.9.0.6},
         {ip_address: 10.9.0.7}, {ip_address: 10.9.0.8}, {ip_address: 10.9.0.9}, {ip_address: 10.9.0.10}, {ip_address: 10.9.0.11}]
    port.x:
      - {network_id: "${network.open.id}", fixed_ip: [{subnet_id: "${subnet.open.id}"}]}
      - {network_id: "${network.open.id}", fixed_ip: [{subnet_id: "${subnet.open.id}"}], security_group_ids: ["${firewall.main.id}"]}
      - {network_id: "${network.open.id}", fixed_ip: [{subnet_id: "${subnet.open.id}"}], allowed_address_pairs: [{ip_address: 10.9.0.1}]}
      - {network_id: "${network.six.id}", fixed_ip: [{subnet_id: "${subnet.six.id}", ip_address: "fd00:6::@number"}]}
      - {network_id: "${network.bare.id}", fixed_ip: null, security_group_ids: ["${firewall.main.id}"]}
  router:
    router.x name: ["@256", " @name"]
    router.x external_network_id: ["${outside.public.id}", "${network.main.id}", public]
    router.x enable_snat: [false]
    router.x distributed: [true, false]
    router.x external_fixed_ip: [[{ip_address: 203.0.113.249}]]
    router.x admin_state_up: [false]
    router.x tags: [[a], ["@256"]]
    router.x: [{external_network_id: "${outside.public.id}", enable_snat: true}]
  interface:
    subnet.x no_gateway: [true]
    subnet.x gateway_ip: [10.@net.254, 192.0.2.1]
    subnet.x enable_dhcp: [false]
    subnet.x: [{cidr: "fd00:@number::/64", ip_version: 6, ipv6_address_mode: slaac}]
    interface.x subnet_id: ["${network.ranges.id}", null]
    interface.y: [{router_id: "${router.x.id}", subnet_id: "${subnet.x.id}", depends_on: [interface.x]}]
  route:
    subnet_route.x destination_cidr: [0.0.0.0/0, 192.0.2.5/24, "fd00::/64", default]
    subnet_route.x next_hop: [192.0.2.1, "fd00::1", gateway]
  floating IP:
    floating.x pool: [main, null]
    floating.x fixed_ip: [10.@net.7, 10.@net.8, "fd00::1"]
    floating.x address: [203.0.113.250]
    floating.x description: ["@256"]
    floating.x port_id: [null]
    floating.x dns_name: [web]
    floating.x tags: [["@256"]]
    floating.y: [{pool: public, port_id: "${port.x.id}", depends_on: [floating.x]}]
    port.x fixed_ip: [[{subnet_id: "${subnet.main.id}"}, {subnet_id: "${subnet.main.id}"}]]
    port.x: [{network_id: "${network.open.id}", fixed_ip: null, depends_on: [subnet.open]}, {fixed_ip: null, no_fixed_ip: true}]
  security group:
    firewall.x name: [default, Default, "@256", " @name", "@name é"]
    firewall.x description: ["@255", "@256"]
    firewall.x delete_default_rules: [true]
    firewall.x stateful: [false]
    firewall.x tags: [[a], ["@256"]]
  rule:
    rule.x direction: [egress, in, Ingress]
    rule.x ethertype: [IPv6, ipv4, IPv5]
    rule.x protocol: [udp, icmpv6, "0", ipip, TCP, "6", icmp, ipv6-icmp, vrrp, any, all, "-1", "256", sctp, null]
    rule.x port_range_min: [0, 1, 23, -1, null]
    rule.x port_range_max: [0, 65535, 65536]
    rule.x remote_ip_prefix: [0.0.0.0/0, 10.0.0.5, 10.0.0.5/24, "::/0", 10.0.0.0/33, anywhere]
    rule.x remote_group_id: ["${firewall.x.id}", default]
    rule.x description: ["@256"]
    rule.x: [{port_range_min: 1, port_range_max: 65535}, {protocol: icmp, port_range_min: 8, port_range_max: 0}, {protocol: icmp, ethertype: IPv6}]
  volume:
    volume.x name: [" @name ", "@256", "@name é"]
    volume.x description: ["@256", "two\nlines"]
    volume.x size: [0, 3, 2]
    volume.x availability_zone: [az2, az9]
    volume.x volume_type: [standard, multiattach, fast]
    volume.x metadata: [{a: b}, {a/b: c}, {"a=b": c}, {"é": c}, {a: "@256"}, {"": c}]
    volume.x image_id: ["${image.linux.id}", nothing]
    volume.x snapshot_id: [nightly]
    volume.x volume_retype_policy: [on-demand, always]
  copy:
    volume.x size: [1, 3]
    volume.x availability_zone: [az1, az2]
    volume.x image_id: ["${image.linux.id}"]
  server:
    server.x name: [" @name", "@name ", "@name é", "@256", "@name\nb"]
    server.x flavor_name: [m1.tiny, null]
    server.x image_name: [nothing, null]
    server.x availability_zone: [az2, az9]
    server.x key_pair: [nobody]
    server.x metadata: [{a/b: c}, {a: "@256"}, {"": c}, {a: ""}]
    server.x tags: [["a,b"], ["@61"], [a]]
    server.x user_data: ["#@50000"]
    server.x power_state: [stopped, shutoff]
    server.x config_drive: [true]
    server.x availability_zone_hints: [az9]
    server.x security_groups: [[nothing], ["${firewall.main.name}"]]
    server.x scheduler_hints: [[{group: apart}]]
    server.x block_device:
      - [{source_type: image, destination_type: volume, uuid: "${image.linux.id}", volume_size: 1}]
      - [{source_type: image, destination_type: volume, uuid: "${image.linux.id}"}]
      - [{source_type: image, destination_type: volume, uuid: linux, volume_size: 1}]
      - [{source_type: image, destination_type: volume, uuid: "${image.linux.id}", volume_size: 1, disk_bus: virtio-scsi}]
      - [{source_type: image, destination_type: volume, uuid: "${image.linux.id}", volume_size: 1, boot_index: 1}]
      - [&root {source_type: image, destination_type: local, uuid: "${image.linux.id}"}]
      - [{<<: *root, volume_type: standard}]
      - [*root, {source_type: blank, destination_type: local, volume_size: 5, boot_index: -1}]
      - [*root, {source_type: blank, destination_type: local, volume_size: 5, boot_index: -1, guest_format: swap}]
      - [*root, {source_type: blank, destination_type: volume, volume_size: 1, boot_index: -1, uuid: "${image.linux.id}"}]
      - [{source_type: volume, destination_type: volume, uuid: "${volume.main.id}", volume_type: standard}]
  server with a network:
    server.x security_groups: [["${firewall.main.name}"], ["${firewall.main.id}"], [nothing]]
    server.x network:
      - [{uuid: "${network.bare.id}"}]
      - [{uuid: "${subnet.main.id}"}]
      - [{uuid: main}]
      - [{name: public}]
      - [{name: nothing}]
      - [{fixed_ip_v4: 10.@net.7}]
      - [{uuid: "${network.main.id}", fixed_ip_v4: 10.@net.7}]
      - [{uuid: "${network.main.id}", fixed_ip_v4: 192.0.2.7}]
      - [{uuid: "${network.six.id}", fixed_ip_v6: "fd00:6::@number"}]
      - [{uuid: "${network.open.id}"}]
    server.x: [{network: [{uuid: "${network.open.id}"}], security_groups: ["${firewall.main.name}"]}]
  server with a port:
    server.x security_groups: [["${firewall.main.name}"]]
    server.x network: [[{port: "${port.x.id}", fixed_ip_v4: 10.@net.7}], [{port: "${port.x.id}"}, {port: "${port.x.id}"}], [{port: "${network.main.id}"}]]
    port.x device_id: [taken]
    port.x: [{network_id: "${network.bare.id}", fixed_ip: null}]
  balancer:
    balancer.x name: ["@256"]
    balancer.x vip_address: [192.0.2.7, 10.@net.7, 10.@net.7/8]
    balancer.x vip_network_id: ["${network.open.id}"]
    balancer.x vip_subnet_id: ["${network.main.id}", main]
    balancer.x loadbalancer_provider: [ovn]
    balancer.x tags: [["@256"]]
    balancer.x: [{vip_subnet_id: null, vip_network_id: "${network.bare.id}"}]
  listener:
    listener.x protocol: [UDP, TERMINATED_HTTPS, http]
    listener.x protocol_port: [0, 65536]
    listener.x allowed_cidrs: [[192.0.2.0/24], ["2001:db8::/32"], [192.0.2.5/24], [192.0.2.5], [office]]
    listener.x insert_headers: [{X-Forwarded-For: "true"}, {X-Real-IP: "true"}, {X-SSL-Client-DN: "true"}]
    listener.x timeout_client_data: [-1, 2147483647]
    listener.x admin_state_up: [false]
    listener.x connection_limit: [-2]
    listener.x client_authentication: [MANDATORY]
    listener.x hsts_max_age: [60]
    listener.x tls_versions: [[TLSv9]]
    listener.x alpn_protocols: [[h9]]
  member:
    pool.x lb_method: [SOURCE_IP_PORT]
    pool.x persistence: [[{type: APP_COOKIE}], [{type: APP_COOKIE, cookie_name: a b}], [{type: HTTP_COOKIE, cookie_name: a}]]
    member.x address: [web-1, "fd00::1"]
    member.x protocol_port: [0]
    member.x weight: [0, 257]
    member.x monitor_port: [65536]
    member.x backup: [true]
    member.x subnet_id: ["${network.main.id}", main]
  monitor:
    monitor.x type: [TCP, UDP-CONNECT]
    monitor.x timeout: [9]
    monitor.x max_retries: [11]
    monitor.x url_path: [health, /a b, "/a?b=c"]
    monitor.x expected_codes: [2xx, 204-200]
    monitor.x http_version: ["1.1"]
    monitor.x delay: [0]
    monitor.x domain_name: [example.org]
  attachment:
    attach.x device: [/dev/sdb, vdb]
    attach.x volume_id: ["${volume.x.name}"]
    attach.x tag: [a/b]
    volume.x volume_type: [multiattach]
  second port:
    plug.x network_id: ["${network.bare.id}", "${subnet.main.id}"]
    plug.x fixed_ip: [10.@net.7, 192.0.2.7, near]
  router's route:
    router_route.x next_hop: [192.0.2.1, 10.0.0.1, "fd00::1"]
    router_route.x destination_cidr: [192.@net.5/24, "fd00::/64"]
  members:
    # The provider takes Octavia's refusal of this for a busy balancer, and would try again for ten minutes.
    members.x: [{member: [*member, {<<: *member, weight: 2}], timeouts: {create: 90s}}]
    members.x member: [[*member, {<<: *member, protocol_port: 81}], [{<<: *member, name: "@256"}], [{address: 10.0.0.9}]]
  zone:
    zone.x email: [null, nobody]
    zone.x name: ["@name.example.org", "@name."]
    zone.x ttl: [-1]
  record:
    record.x name: ["@name.shop.example.org", www., "www.example.net.", "*.@name.shop.example.org.", "a b.shop.example.org."]
    record.x ttl: [0, -1]
    record.x records: [[web], ["fd00::1"]]
    record.x type: [AAAA, CNAME]
    record.x:
      - {type: CNAME, records: [a.example.org.]}
      - {type: CNAME, records: [a.example.org., b.example.org.]}
      - {type: CNAME, records: [a.example.org.], name: shop.example.org.}
      - {type: MX, records: [mail.example.org.]}
      - {type: MX, records: [10 mail.example.org.]}
      - {type: TXT, records: [two words]}
      - {type: a}
