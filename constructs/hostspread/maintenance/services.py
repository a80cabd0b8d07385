"""The cloud as one run uses it: the services of each region, for one project."""

from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from hostspread.cloud.cinder import Cinder
from hostspread.cloud.errors import Conflict, Refused, Unavailable
from hostspread.cloud.neutron import Neutron
from hostspread.cloud.nova import Nova
from hostspread.cloud.octavia import Octavia
from hostspread.maintenance.waiting import Waiter
from hostspread.model.server import Server

if TYPE_CHECKING:
    from openstack.connection import Connection

_BUSY = "BUILD", "MIGRATING", "REBUILD", "RESIZE", "REVERT_RESIZE", "VERIFY_RESIZE", "SOFT_DELETED"


class Services:
    def __init__(self, connection: "Connection", waiter: Waiter, other_project: str | None = None) -> None:
        self.connection, self.waiter, self.other_project = connection, waiter, other_project
        self.project_id = other_project or connection.current_project_id
        self.nova = cache(partial(Nova, connection))
        self.neutron = cache(partial(Neutron, connection))
        self.cinder = cache(partial(Cinder, connection))
        self.octavia = cache(partial(Octavia, connection))

    def confirm_resize(self, server: Server) -> None:
        """Nova shows no task while it confirms, and refuses a second request. The caller looks again."""
        with suppress(Conflict, Refused, Unavailable):
            self.nova(server.region).act(server.id, "confirm resize")

    def settle(self, server: Server) -> bool:
        """See through what was begun on a server, and say whether there was anything.

        The provider can read neither a resize that is not confirmed nor a server that is softly deleted.
        """
        nova, seen = self.nova(server.region), []

        def settled() -> bool:
            live = found.live if (found := nova.find(server.id)) else None
            if live and live.status == "SOFT_DELETED" and not live.task:
                nova.act(server.id, "force delete")
            elif not live or live.host_is_down or not (live.task or live.status in _BUSY):
                return True
            elif live.status == "VERIFY_RESIZE" and not live.task:
                self.confirm_resize(server)
            seen.append(live.status)
            return False

        awaited = f"Nova to finish with server {server.id}"
        return self.waiter.until(awaited, self.waiter.limits.cloud, settled) and bool(seen)

    def delete(self, server: Server) -> None:
        """For good: a server that is softly deleted keeps its ports and volumes."""
        self.waiter.retried(partial(self.nova(server.region).delete, server.id))
        self.settle(server)
