"""What `repair` can do to a server, and what the user allows it."""

from typing import Literal

from attrs import evolve, frozen

from hostspread.health.losses import Lost
from hostspread.model.outage import Outage
from hostspread.model.server import Server, ServerChange
from hostspread.operations.roll.engine import Step

Way = Literal["revive", "reboot", "evacuate", "replace", "migrate", "shelve"]

_DONE_TO_IT: dict[Way, str] = {
    "revive": "brought back",
    "reboot": "restarted",
    "evacuate": "evacuated, which wipes its local disks unless the hosts share their storage",
    "replace": "replaced through Terraform",
    "migrate": "moved by migration",
    "shelve": "moved by shelving, which stops it for a while",
}


@frozen(kw_only=True)
class Means:
    """What these credentials, and the arguments, allow."""

    migrate: bool = False
    evacuate: bool = False
    replace: frozenset[str] = frozenset()
    """The addresses of the servers that the stack's folder manages."""


@frozen(kw_only=True)
class Wishes:
    drain: Lost = Lost()  # noqa: RUF009
    replace: frozenset[str] = frozenset()
    last: frozenset[str] = frozenset()
    begun: frozenset[str] = frozenset()
    """The ids of the servers that an earlier run did not finish."""


@frozen
class Remedy:
    server: Server
    way: Way
    reason: str
    """Completes "because …"."""

    @property
    def leaves_host(self) -> bool:
        return self.way in ("evacuate", "replace", "migrate", "shelve")

    def step(self) -> Step:
        outage = Outage(address=self.server.address, harm="moved", cause=self.reason)
        return Step(
            servers=(
                evolve(self.server, change=ServerChange(outages=() if self.way == "revive" else (outage,))),
            ),
            title=f"{self.server.address} is {_DONE_TO_IT[self.way]}, because {self.reason}",
            keeps_running=self.way == "migrate",
        )
