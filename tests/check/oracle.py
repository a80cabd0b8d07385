"""The verdict by brute force: every order that the dependencies allow, and every host at each step.

It shares no code with the product, and knows only what `differential/workloads.py` generates.
"""

from functools import cache


def verdict(topology, workload):
    servers, groups = list(workload["servers"].items()), workload["groups"]
    hosts = list(topology["hosts"].items())
    sizes = [
        [topology["flavors"][s["flavor"]][key] for key in ("vcpus", "ram_mb", "disk_gb")] for _, s in servers
    ]
    names = [name for name, _ in servers]
    waits = [{names.index(other) for other in server["after"]} for _, server in servers]
    suited = [[h for h, host in enumerate(hosts) if suits(topology, server, *host)] for _, server in servers]
    capacity = [
        (h["vcpus"] * h["cpu_ratio"], (h["ram_mb"] - 512) * h["ram_ratio"], h["disk_gb"] * h["disk_ratio"])
        for _, h in hosts
    ]

    def takes(placed, index, host):
        there = [other for other, where in enumerate(placed) if where == host]
        if any(sum(sizes[n][k] for n in [*there, index]) > capacity[host][k] for k in range(3)):
            return False
        name = servers[index][1]["group"]
        peers = [
            where for n, where in enumerate(placed) if where is not None and servers[n][1]["group"] == name
        ]
        policy = groups[name]["policy"] if name else None
        if policy == "anti-affinity":
            return peers.count(host) < groups[name]["most"]
        return policy != "affinity" or not peers or host in peers

    @cache
    def endings(placed):
        if None not in placed:
            return frozenset(["placed"])
        found = set()
        for index, where in enumerate(placed):
            if where is None and all(placed[other] is not None for other in waits[index]):
                choices = [host for host in suited[index] if takes(placed, index, host)]
                found |= set() if choices else {"stranded"}
                for host in choices:
                    found |= endings((*placed[:index], host, *placed[index + 1 :]))
                    if len(found) == 2:
                        return frozenset(found)
        return frozenset(found)

    if not all(suited):
        return "impossible"
    found = endings((None,) * len(servers))
    return "may-fail" if len(found) == 2 else "fits" if "placed" in found else "impossible"


def suits(topology, server, name, host):
    flavor, image = topology["flavors"][server["flavor"]], topology["images"][server["image"]]
    specs = flavor.get("extra_specs", {})
    marks = [each["metadata"] for each in topology["aggregates"].values() if name in each["hosts"]]
    return (
        server["zone"] in (None, host["zone"])
        and all(flavor[key] <= host[key] for key in ("vcpus", "ram_mb", "disk_gb"))
        and flavor["ram_mb"] >= image.get("min_ram", 0)
        and ("trait:CUSTOM_GPU" not in specs or "CUSTOM_GPU" in host["traits"])
        and ("speed" not in specs or {"speed": "25"} in marks)
        and (image.get("os_type") != "linux" or {"os_type": "windows"} not in marks)
    )
