"""Times `hostspread guard` on plans that replace every server: the most that it can have to report."""

import json
from collections.abc import Iterator

from benchmarks.measure import hostspread, measure, options, print_results, workspace
from hostspread.model.intent import Intent
from tests.support.planning import ATTACHMENT, GROUP, PORT, SERVER, VOLUME, Json, kept, plan, replaced, server

POOL_SIZE = 10


def changes(servers: int) -> Iterator[Json]:
    """Quorums with a group each, whose members have a port, a data volume and its attachment."""
    for pool in (f"db{number}" for number in range(servers // POOL_SIZE)):
        names = [f"{pool}-{number}" for number in range(POOL_SIZE)]
        metadata = Intent(stack="prod", pool=pool, min_up="majority").to_metadata()
        yield kept(f"{GROUP}.{pool}", {"id": pool, "name": pool, "members": [f"id-{name}" for name in names]})
        for name in names:
            ids = {"instance_id": f"id-{name}", "volume_id": f"data-{name}"}
            port = {"id": f"port-{name}", "device_id": f"id-{name}", "fixed_ip": [{"subnet_id": "subnet"}]}
            yield kept(f'{PORT}.{pool}["{name}"]', port)
            yield kept(f'{VOLUME}.{pool}["{name}"]', {"id": f"data-{name}", "attachment": [ids]})
            yield replaced(f"{SERVER}.{name}", server(name, pool, metadata=metadata), user_data="new")
            yield replaced(f"{ATTACHMENT}.{name}", ids, instance_id=None)


def main() -> None:
    runs = options(__doc__).runs
    with workspace() as folder:
        commands = {}
        for servers in (10, 1_000, 10_000):
            file = folder / f"{servers}.json"
            megabytes = file.write_text(json.dumps(plan(*changes(servers)))) / 1e6
            commands[f"guard, {servers:,} servers ({megabytes:.1f} MB)"] = hostspread("guard", file, status=1)
        print_results(measure(commands, runs))


if __name__ == "__main__":
    main()
