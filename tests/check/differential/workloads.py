"""Seeded random clouds and workloads, small and tight enough that every verdict comes up."""

from random import Random

POLICIES = [
    "anti-affinity",
    "anti-affinity",
    "anti-affinity",
    "affinity",
    "soft-anti-affinity",
    "soft-affinity",
]
FLAVORS = {
    "small": {"vcpus": 1, "ram_mb": 1024, "disk_gb": 10},
    "medium": {"vcpus": 2, "ram_mb": 2048, "disk_gb": 20},
    "wide": {"vcpus": 4, "ram_mb": 2048, "disk_gb": 10},
    "deep": {"vcpus": 1, "ram_mb": 1024, "disk_gb": 50},
    "large": {"vcpus": 2, "ram_mb": 4096, "disk_gb": 30},
    "fast": {"vcpus": 1, "ram_mb": 2048, "disk_gb": 10, "extra_specs": {"speed": ">= 20"}},
    "gpu": {"vcpus": 1, "ram_mb": 2048, "disk_gb": 10, "extra_specs": {"trait:CUSTOM_GPU": "required"}},
}
IMAGES = {"untyped": {}, "linux": {"os_type": "linux"}, "windows": {"os_type": "windows", "min_ram": 2048}}


def random_topology(random: Random, most_hosts=4):
    hosts = {
        f"h{number}": {
            "zone": "ab"[number % 2],
            "vcpus": random.choice([2, 4, 4, 8]),
            "ram_mb": 512 + 1024 * random.choice([2, 3, 4, 4, 5, 6]),
            "disk_gb": random.choice([60, 80, 120]),
            "cpu_ratio": random.choice([1.0, 1.5, 2.0]),
            "ram_ratio": random.choice([1.0, 1.0, 1.5]),
            "disk_ratio": 1.0,
            "traits": ["CUSTOM_GPU"] if number == 0 or random.random() < 0.3 else [],
        }
        for number in range(random.randint(2, most_hosts))
    }
    kinds = {"fast": {"speed": "25"}, "slow": {"speed": "10"}, "licensed": {"os_type": "windows"}}
    return {
        "hosts": hosts,
        "aggregates": {
            name: {"hosts": random.sample(list(hosts), 2 if name == "fast" else 1), "metadata": metadata}
            for name, metadata in kinds.items()
        },
        "extra_filters": ["AggregateImagePropertiesIsolation", "AggregateInstanceExtraSpecsFilter"],
        "flavors": FLAVORS,
        "images": IMAGES,
        "quotas": {"nova": {"instances": -1, "cores": -1, "ram": -1, "server_groups": -1}},
    }


def random_workload(random: Random, most_servers=4):
    groups = {}
    for number in range(random.choice([0, 1, 1, 2])):
        policy = random.choice(POLICIES)
        groups[f"g{number}"] = {"policy": policy, "most": random.choice([1, 1, 2])}
    servers = {}
    for number in range(random.randint(2, most_servers)):
        flavor = random.choice(["small", "medium", *FLAVORS])
        suits = FLAVORS[flavor]["ram_mb"] >= 2048 or random.random() < 0.1
        servers[f"s{number}"] = {
            "flavor": flavor,
            "image": random.choice(["untyped", "untyped", "linux", *["windows"] * suits]),
            "zone": random.choice([None, None, None, None, "a", "b"]),
            "group": random.choice([None, *groups, *groups]),
            "after": [name for name in servers if random.random() < 0.15],
        }
    return {"groups": groups, "servers": servers}


def random_order(random: Random, workload):
    """One of the orders that Terraform may take."""
    order, servers = [], workload["servers"]
    while ready := [n for n, each in servers.items() if n not in order and set(each["after"]) <= set(order)]:
        order.append(random.choice(ready))
    return order


def configuration(workload):
    """The workload as the content of a `*.tf.json` file."""
    groups = {
        name: {"name": name, "policies": [group["policy"]]}
        | ({"rules": {"max_server_per_host": group["most"]}} if group["policy"] == "anti-affinity" else {})
        for name, group in workload["groups"].items()
    }
    servers = {
        name: {
            "name": name,
            "flavor_name": server["flavor"],
            "image_name": server["image"],
            "availability_zone": server["zone"],
            "network_mode": "none",
            "scheduler_hints": [{"group": f"${{openstack_compute_servergroup_v2.{server['group']}.id}}"}]
            * bool(server["group"]),
            "depends_on": [f"openstack_compute_instance_v2.{other}" for other in server["after"]],
        }
        for name, server in workload["servers"].items()
    }
    return {
        "resource": {"openstack_compute_servergroup_v2": groups, "openstack_compute_instance_v2": servers}
    }
