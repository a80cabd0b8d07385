"""Times `audit --all-projects` on 10,000 servers in 500 projects, served by a stand-in."""

from collections import defaultdict
from uuid import UUID

from benchmarks.measure import hostspread, measure, options, print_results
from benchmarks.stand_in import Json, serving
from hostspread.model.intent import Intent

PROJECTS, POOLS, MEMBERS, HOSTS = 500, 4, 5, 499


def records() -> dict[str, tuple[str, list[Json]]]:
    """Every member has a port and a volume. In one pool of each project, two members share a host."""
    found: dict[str, list[Json]] = defaultdict(list)
    for pool in range(PROJECTS * POOLS):
        project, name = f"project-{pool // POOLS}", f"pool{'abcd'[pool % POOLS]}"
        ids = [str(UUID(int=pool * MEMBERS + member)) for member in range(MEMBERS)]
        found["server_groups"].append(
            {"id": f"g{pool}", "name": name, "policy": "anti-affinity", "members": ids}
        )
        for member, id in enumerate(ids):
            host = (pool * MEMBERS + (member if pool % POOLS else max(member, 1))) % HOSTS
            part = {"id": id, "name": f"{name}-{member}"}
            metadata = Intent(stack="prod", pool=name, quorum="majority").to_metadata()
            found["servers"].append(part | _server(host, id) | {"tenant_id": project, "metadata": metadata})
            holder = {"device_id": id, "device_owner": "compute:nova", "fixed_ips": []}
            found["ports"].append(part | holder | {"project_id": project})
            found["volumes"].append(part | {"os-vol-tenant-attr:tenant_id": project})
    found["projects"] = [{"id": f"project-{n}", "name": f"team-{n}"} for n in range(PROJECTS)]
    paths = {"servers": "/servers/detail", "server_groups": "/os-server-groups", "volumes": "/volumes/detail"}
    return {paths.get(key, f"/{key}"): (key, some) for key, some in found.items()}


def _server(host: int, volume_id: str) -> Json:
    """With about as much text as Nova sends."""
    return {
        "status": "ACTIVE",
        "hostId": f"{host:056x}",
        "host_status": "UP",
        "OS-EXT-SRV-ATTR:host": f"host-{host}",
        "OS-EXT-AZ:availability_zone": f"az{host % 3}",
        "OS-EXT-STS:power_state": 1,
        "os-extended-volumes:volumes_attached": [{"id": volume_id}],
        "addresses": {"net": [{"addr": "10.0.0.5", "OS-EXT-IPS:type": "fixed"}]},
        **{f"unread-{number}": "x" * 40 for number in range(35)},
    }


def main() -> None:
    runs = options(__doc__).runs
    with serving(records()) as env:
        flags = {"text": [], "`--lose`": ["--lose=host-7"], "Prometheus": ["--format=prometheus"]}
        commands = {
            f"audit, 10,000 servers, {name}": hostspread("audit", "--all-projects", *more, env=env, status=1)
            for name, more in flags.items()
        }
        print_results(measure(commands, runs))


if __name__ == "__main__":
    main()
