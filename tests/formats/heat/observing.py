"""What the APIs show of a project, with everything that a cloud picks at random replaced by a label."""

import base64
import email
import re

import yaml

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
RANDOM_ENDING = re.compile(r"-[a-z2-7]{12}(?![a-z0-9])")

NEUTRON = "networks subnets subnetpools ports routers trunks security_groups security_group_rules floatingips"
FIELDS = {
    "servers": "name status flavor image key_name metadata tags config_drive security_groups user_data disks",
    "server_groups": "name policy rules members",
    "keypairs": "name type",
    "networks": "name admin_state_up mtu port_security_enabled shared tags",
    "subnets": "name network_id cidr ip_version gateway_ip enable_dhcp allocation_pools dns_nameservers"
    " host_routes tags",
    "subnetpools": "name prefixes default_prefixlen min_prefixlen max_prefixlen shared",
    "ports": "name network_id fixed_ips device_id security_groups allowed_address_pairs port_security_enabled"
    " admin_state_up tags",
    "routers": "name admin_state_up gateway routes",
    "trunks": "name port_id sub_ports admin_state_up",
    "security_groups": "name description",
    "security_group_rules": "security_group_id direction ethertype protocol port_range_min port_range_max"
    " remote_ip_prefix remote_group_id description",
    "floatingips": "floating_network_id port_id fixed_ip_address",
    "volumes": "name description size status volume_type bootable metadata attached_to",
    "loadbalancers": "name description vip_subnet_id vip_address admin_state_up listeners pools",
    "listeners": "name protocol protocol_port connection_limit default_pool_id allowed_cidrs",
    "pools": "name protocol lb_algorithm session_persistence members",
    "healthmonitors": "type delay timeout max_retries http_method url_path expected_codes pools",
    "l7policies": "name listener_id action redirect_url redirect_pool_id position rules admin_state_up",
}


def observe(project, outputs, written, added_metadata=()):
    """`written` is the text of the inputs: an address that it holds was asked for, and so is kept."""
    found = _fetch(project)
    for server in found["servers"]:
        server["metadata"] = {
            key: one for key, one in server["metadata"].items() if key not in added_metadata
        }
    labels = _labels(found, written) | {project.id: "<project>"}
    pattern = re.compile(rf"{UUID}|{project.id}|(?:[0-9a-f]{{0,4}}:){{2,7}}[0-9a-f]{{1,4}}|\d+(?:\.\d+){{3}}")

    def plain(value):
        if isinstance(value, dict) and "end" in value:  # an allocation pool, whose ends a port may have drawn
            return value
        if isinstance(value, dict):
            return {plain(key): plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        if not isinstance(value, str):
            return value
        labelled = pattern.sub(lambda match: labels.get(match[0], match[0]), value)
        return RANDOM_ENDING.sub("", re.sub(UUID, "<id>", labelled))

    def record(item, fields):
        values = {field: plain(item.get(field)) for field in fields.split()}
        ordered = ("user_data", "dns_nameservers")
        return {
            field: sorted(value, key=str) if isinstance(value, list) and field not in ordered else value
            for field, value in values.items()
        }

    seen = {kind: sorted((record(one, FIELDS[kind]) for one in found[kind]), key=str) for kind in FIELDS}
    return seen | {"outputs": plain(outputs)}


def _fetch(project):
    cloud, own = project.cloud, {"project_id": project.id}
    found = {
        kind: cloud.network.get(f"/{kind.replace('_', '-')}", params=own).json()[kind]
        for kind in NEUTRON.split()
    }
    for kind in ("loadbalancers", "listeners", "pools", "healthmonitors", "l7policies"):
        found[kind] = cloud.load_balancer.get(f"/lbaas/{kind}").json()[kind]
    found["servers"] = project.admin.compute.get("/servers/detail", microversion="2.64").json()["servers"]
    found["server_groups"] = cloud.compute.get("/os-server-groups", microversion="2.64").json()[
        "server_groups"
    ]
    pairs = cloud.compute.get("/os-keypairs", microversion="2.64").json()["keypairs"]
    found["keypairs"] = [pair["keypair"] for pair in pairs]
    found["volumes"] = cloud.block_storage.get("/volumes/detail").json()["volumes"]
    found["images"] = cloud.image.get("/images").json()["images"]
    found["external"] = cloud.network.get("/networks", params={"router:external": True}).json()["networks"]
    for server in found["servers"]:
        server["flavor"] = server["flavor"]["original_name"]
        server["image"] = server["image"] and server["image"]["id"]
        server["user_data"] = _read_user_data(
            base64.b64decode(server["OS-EXT-SRV-ATTR:user_data"] or "").decode()
        )
        server["disks"] = server["os-extended-volumes:volumes_attached"]
    for router in found["routers"]:
        router["gateway"] = (router["external_gateway_info"] or {}).get("network_id")
    for volume in found["volumes"]:
        volume["attached_to"] = [one["server_id"] for one in volume["attachments"]]
    for pool in found["pools"]:
        members = cloud.load_balancer.get(f"/lbaas/pools/{pool['id']}/members").json()["members"]
        pool["members"] = [
            [one[key] for key in ("address", "protocol_port", "weight", "subnet_id")] for one in members
        ]
    for policy in found["l7policies"]:
        rules = cloud.load_balancer.get(f"/lbaas/l7policies/{policy['id']}/rules").json()["rules"]
        keys = ("type", "compare_type", "key", "value", "invert", "admin_state_up")
        policy["rules"] = [[one[key] for key in keys] for one in rules]
    for rule in found["security_group_rules"]:  # Neutron reads all of these spellings alike
        rule["description"] = rule["description"] or ""
        if (rule["port_range_min"], rule["port_range_max"]) == (1, 65535):
            rule["port_range_min"] = rule["port_range_max"] = None
    return found


def _read_user_data(text):
    """MIME without its boundary, and YAML without its quoting. Heat's own parts are left out."""
    message = email.message_from_string(text)
    if message.is_multipart():
        parts = [
            (one.get_content_type(), one.get_filename(), one.get_payload(decode=True).decode())
            for one in message.get_payload()
        ]
        if any(name == "part-handler.py" for _, name, _ in parts):
            heats = ("cloud-config", "boothook.sh", "part-handler.py", "loguserdata.py", "cfn-init-data")
            parts = [part for part in parts if part[1] not in (*heats, "cfn-metadata-server", "cfn-boto-cfg")]
        if len(parts) == 1 and parts[0][1] in ("cfn-userdata", None, ""):
            return _read_user_data(parts[0][2])
        return [[kind, name, _read_user_data(body)] for kind, name, body in parts]
    return yaml.safe_load(text) if text.startswith("#cloud-config") else text


def _labels(found, written):
    labels = {
        one["id"]: f"<{kind.removesuffix('s')} {one['name']}>"
        for kind, items in found.items()
        for one in items
        if "id" in one and "name" in one
    }
    ends = {
        end for subnet in found["subnets"] for pool in subnet["allocation_pools"] for end in pool.values()
    }
    for port in found["ports"]:
        if port["device_owner"] == "Octavia" or port["name"].startswith("octavia-lb-"):
            port["name"], port["device_id"] = "balancer", None
        name = port["name"] or f"{labels.get(port['device_id'])} on {labels.get(port['network_id'])}"
        labels |= {port["id"]: f"<port {name}>", port["mac_address"]: f"<mac of {name}>"}
        for one in port["fixed_ips"]:
            if one["ip_address"] in ends or not re.search(rf"\b{re.escape(one['ip_address'])}\b", written):
                labels[one["ip_address"]] = f"<address of {name} in {labels.get(one['subnet_id'])}>"
    for floating in found["floatingips"]:
        on = labels.get(floating["port_id"])
        labels |= {
            floating["id"]: f"<floating IP on {on}>",
            floating["floating_ip_address"]: f"<address on {on}>",
        }
    return labels
