"""Times `hostspread guard` on plans that replace every server, or in which much must be matched up."""

import json
from collections.abc import Iterator

from benchmarks.measure import hostspread, measure, options, print_results, workspace
from hostspread.model.intent import Intent
from tests.support.planning import (
    ATTACHMENT,
    GROUP,
    PORT,
    SERVER,
    VOLUME,
    Json,
    created,
    deleted,
    kept,
    plan,
    replaced,
    server,
)

POOL_SIZE = 10


def changes(servers: int) -> Iterator[Json]:
    """Quorums with a group each, whose members have a port, a data volume and its attachment."""
    for pool in (f"db{number}" for number in range(servers // POOL_SIZE)):
        names = [f"{pool}-{number}" for number in range(POOL_SIZE)]
        metadata = Intent(stack="prod", pool=pool, quorum="majority").to_metadata()
        yield kept(f"{GROUP}.{pool}", {"id": pool, "name": pool, "members": [f"id-{name}" for name in names]})
        for name in names:
            ids = {"instance_id": f"id-{name}", "volume_id": f"data-{name}"}
            port = {"id": f"port-{name}", "device_id": f"id-{name}", "fixed_ip": [{"subnet_id": "subnet"}]}
            yield kept(f'{PORT}.{pool}["{name}"]', port)
            yield kept(f'{VOLUME}.{pool}["{name}"]', {"id": f"data-{name}", "attachment": [ids]})
            yield replaced(f"{SERVER}.{name}", server(name, pool, metadata=metadata), user_data="new")
            yield replaced(f"{ATTACHMENT}.{name}", ids, instance_id=None)


def spare_volumes(servers: int) -> Iterator[Json]:
    """Each volume that is replaced may be the root disk of any new server."""
    boot = [{"source_type": "volume", "destination_type": "volume", "boot_index": 0}]
    for number in range(servers):
        spare = {"id": f"spare-{number}", "name": f"spare-{number}", "image_id": "old", "attachment": []}
        yield replaced(f"{VOLUME}.spare{number}", spare, image_id="new")
        new = server(f"db-{number}", block_device=boot)
        yield created(f"{SERVER}.db{number}", new, after_unknown={"block_device": [{"uuid": True}]})


def spare_ports(servers: int) -> Iterator[Json]:
    """Each port that is deleted may be a virtual IP of any other."""
    for number in range(servers):
        pairs = [{"ip_address": "10.200.0.0/16"}]
        yield kept(f"{SERVER}.db{number}", server(f"db-{number}"))
        yield kept(f"{PORT}.db{number}", {"id": f"port-db-{number}", "allowed_address_pairs": pairs})
        spare = {"id": f"spare-{number}", "all_fixed_ips": [f"10.0.{number // 250}.{number % 250}"]}
        yield deleted(f"{PORT}.spare{number}", spare)


def main() -> None:
    runs = options(__doc__).runs
    with workspace() as folder:
        commands = {}
        for servers in (10, 1_000, 10_000):
            file = folder / f"{servers}.json"
            megabytes = file.write_text(json.dumps(plan(*changes(servers)))) / 1e6
            commands[f"guard, {servers:,} servers ({megabytes:.1f} MB)"] = hostspread("guard", file, status=1)
        for name, shape, status in ("spare volumes", spare_volumes, 1), ("spare ports", spare_ports, 0):
            for servers in (300, 3_000):
                (file := folder / f"{name} {servers}.json").write_text(json.dumps(plan(*shape(servers))))
                commands[f"guard, {servers:,} {name}"] = hostspread("guard", file, status=status)
        print_results(measure(commands, runs))


if __name__ == "__main__":
    main()
