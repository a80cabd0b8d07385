"""Fills an empty cloud from its topology, through the public APIs."""

from tests.lab.admin import Admin
from tests.lab.layout import CATALOG, REGION, Lab


def catalog(lab: Lab) -> None:
    """Create the endpoints and the services' own accounts, which Nova needs before it can start."""
    admin = Admin(lab)
    admin.create_identity("region", id=REGION)
    for name in lab.ports:
        for kind, path in CATALOG[name].items():
            service = admin.create_identity("service", name=name, type=kind)
            for interface in "public", "internal":
                url = lab.url(name) + path
                admin.create_identity(
                    "endpoint", service_id=service, interface=interface, region_id=REGION, url=url
                )
    project = admin.create_identity("project", name="service", domain_id="default")
    admin.create_user("service", f"projects/{project}", "admin", "service")
    admin.create_identity("role", name="heat_stack_user")
    domain = admin.create_identity("domain", name="heat")
    admin.create_user("heat", f"domains/{domain}", "admin", domain=domain)


def resources(lab: Lab) -> None:
    admin = Admin(lab)
    for create in aggregates, flavors, images, default_rules, external_network, volume_types:
        create(admin, lab)


def aggregates(admin: Admin, lab: Lab) -> None:
    zones = {
        zone: {
            "hosts": [name for name, host in lab.hosts.items() if host["zone"] == zone],
            "metadata": {"availability_zone": zone},
        }
        for zone in lab.zones
    }
    for name, aggregate in (zones | lab.topology.get("aggregates", {})).items():
        made = admin.create("nova", "/v2.1/os-aggregates", "aggregate", name=name)
        actions = [{"set_metadata": {"metadata": aggregate.get("metadata", {})}}]
        for action in actions + [{"add_host": {"host": host}} for host in aggregate["hosts"]]:
            admin.call("nova", "POST", f"/v2.1/os-aggregates/{made}/action", action)


def flavors(admin: Admin, lab: Lab) -> None:
    for name, flavor in lab.topology.get("flavors", {}).items():
        size = {"vcpus": flavor["vcpus"], "ram": flavor["ram_mb"], "disk": flavor["disk_gb"]}
        made = admin.create("nova", "/v2.1/flavors", "flavor", name=name, **size)
        if specs := flavor.get("extra_specs"):
            admin.call("nova", "POST", f"/v2.1/flavors/{made}/os-extra_specs", {"extra_specs": specs})


def images(admin: Admin, lab: Lab) -> None:
    common = {"visibility": "public", "disk_format": "raw", "container_format": "bare"}
    binary = {"Content-Type": "application/octet-stream"}
    for name, properties in lab.topology.get("images", {}).items():
        image = admin.call("glance", "POST", "/v2/images", {"name": name, **common, **properties})
        admin.call("glance", "PUT", image["file"], data=bytes(1024), headers=binary)


def default_rules(admin: Admin, lab: Lab) -> None:
    """What Neutron's migrations put in: all groups let everything out, and `default` admits its members."""
    egress = {"direction": "egress", "used_in_non_default_sg": True}
    ingress = {"direction": "ingress", "used_in_non_default_sg": False, "remote_group_id": "PARENT"}
    path, kind = "/v2.0/default-security-group-rules", "default_security_group_rule"
    for rule in egress, ingress:
        for family in "IPv4", "IPv6":
            admin.create("neutron", path, kind, ethertype=family, used_in_default_sg=True, **rule)


def external_network(admin: Admin, lab: Lab) -> None:
    if external := lab.topology.get("external_network"):
        flat = {
            "router:external": True,
            "provider:network_type": "flat",
            "provider:physical_network": "public",
        }
        network = admin.create("neutron", "/v2.0/networks", "network", name=external["name"], **flat)
        subnet = {"network_id": network, "cidr": external["cidr"], "ip_version": 4, "enable_dhcp": False}
        admin.create("neutron", "/v2.0/subnets", "subnet", name=external["name"], **subnet)


def volume_types(admin: Admin, lab: Lab) -> None:
    if "cinder" in lab.ports:
        for name, specs in lab.topology.get("volume_types", {}).items():
            admin.create("cinder", "/v3/types", "volume_type", name=name, extra_specs=specs)
