"""`inventory`: describe a cloud, so that `check` can work without one."""

from typing import Any

from hostspread.cloud.connection import Place, connect, place_of
from hostspread.cloud.inventory.reader import read_inventory


def take_inventory(cloud: str | None = None, *, project: str | None = None) -> dict[str, Any]:
    """Read a cloud's inventory as plain data, as far as the credentials can see. Needs `hostspread[cloud]`.

    `cloud` is an entry of clouds.yaml; without it, the `OS_*` variables apply. An administrator can name
    the `project` whose quotas and resources to read; without it, that is the project of the credentials.
    """
    return inventory_and_place(cloud, project)[0]


def inventory_and_place(cloud: str | None, project: str | None) -> tuple[dict[str, Any], Place]:
    with connect(cloud) as connection:
        return read_inventory(connection, project), place_of(connection)
