"""One project's guests: what happened to them, and ways to make them and their hosts fail."""

from typing import Any

from tests.lab import journal
from tests.lab.admin import Admin
from tests.lab.journal import Event, Kind
from tests.lab.layout import Lab


class Guests:
    """A host fails for this project alone, so tests can do it on the shared lab.

    The project's guests on it die, and Nova treats the host as down in the requests of the project's tenant
    and administrator. With `everyone`, which needs a lab of your own, it fails for all projects.
    """

    def __init__(self, lab: Lab, project_id: str) -> None:
        self._lab, self._project_id, self._admin = lab, project_id, Admin(lab)
        self._failed: dict[str, str | None] = {}  # each failed host, with the project that it failed for

    def events(self) -> list[Event]:
        return journal.read(self._lab, self._project_id)

    def damage(self) -> list[Event]:
        """Each time that a guest lost a volume or its power while running, or shared a disk."""
        return [event for event in self.events() if event.kind == Kind.DAMAGE]

    def host_of(self, server_id: str) -> str:
        server = self._admin.call("nova", "GET", f"/v2.1/servers/{server_id}")["server"]
        return str(server["OS-EXT-SRV-ATTR:host"])

    def healthy(self) -> set[str]:
        """The ids of the servers whose guests run and are not sick, whatever Nova says."""
        guests = self._call("healthy_guests")
        return {guest["id"] for guest in guests if guest["project_id"] == self._project_id}

    def make_sick(self, server_id: str) -> None:
        """Kill its service, until `heal` or its next boot. Nova still says ACTIVE."""
        assert self._call("set_sick", server_id=server_id, sick=True), f"{server_id} is not running"

    def heal(self, server_id: str) -> None:
        self._call("set_sick", server_id=server_id, sick=False)

    def kill_host(self, host: str, *, forced_down: bool = False, everyone: bool = False) -> None:
        """Its guests die and its service goes down, but servers stay ACTIVE. Call again to force it down."""
        self._fail(host, everyone, guests_die=True, forced_down=forced_down)

    def cut_off_host(self, host: str, *, forced_down: bool = False, everyone: bool = False) -> None:
        """To Nova it looks dead, but its guests run on and keep their volumes: it is not fenced."""
        self._fail(host, everyone, guests_die=False, forced_down=forced_down)

    def revive_hosts(self, *hosts: str) -> None:
        """Bring back these, or all that failed. Servers whose guests died become SHUTOFF."""
        for host in hosts or list(self._failed):
            self._call("revive_host", host=host, project_id=self._failed.pop(host))

    def _fail(self, host: str, everyone: bool, **how: bool) -> None:
        assert host in self._lab.hosts, f"the lab has no host {host}"
        project_id = self._failed.setdefault(host, None if everyone else self._project_id)
        self._call("fail_host", host=host, project_id=project_id, **how)

    def _call(self, method: str, **arguments: object) -> Any:
        return self._admin.call("nova", "POST", f"/lab/{method}", arguments, authenticated=False)["result"]
