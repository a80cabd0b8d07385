"""One step, and the account of a run's steps."""

from collections.abc import Callable, Iterator

from attrs import define, field, frozen

from hostspread.model.server import Server

Action = Callable[[], None]
"""Changes a step's members."""


@frozen(kw_only=True, eq=False)
class Step:
    servers: tuple[Server, ...]
    """Those with outages are taken down. The others are only awaited."""
    targets: tuple[str, ...] = ()
    """What Terraform applies, if the action is Terraform's."""
    title: str = ""
    """Left out, the servers' outages make one."""
    keeps_running: bool = False
    """Whether its members serve throughout, as in a live migration. They are neither drained nor stopped."""

    def __str__(self) -> str:
        return self.title or "; ".join(f"{server.address} is {_fate(server)}" for server in self.servers)


def _fate(server: Server) -> str:
    if server.change.outages:
        return ", and ".join(map(str, server.change.outages))
    if server.live.shown_status in ("NEW", "MISSING"):
        return "created"
    runs = server.live.up or server.live.missing_volumes or server.spec.stays_off
    return "kept, and what belongs with it is created" if runs else "brought up"


@define
class Account:
    """What has become of each member so far, by address. It is what the user is told after a stop."""

    done: list[str] = field(factory=list)
    begun: dict[str, str] = field(factory=dict)
    """With how far each has come."""
    waiting: list[str] = field(factory=list)
    replaced: dict[str, list[str]] = field(factory=dict)
    """Each name given to `--replace`, with the members that it stands for."""

    def lines(self) -> Iterator[str]:
        if self.done or self.begun or self.waiting:
            yield f"Finished: {', '.join(self.done) or 'nothing'}."
        yield from (f"Not finished: {address} {how}." for address, how in self.begun.items())
        if self.waiting:
            yield f"Not changed: {', '.join(self.waiting)}."

    def to_leave_out(self) -> list[str]:
        """The names that a rerun would replace a second time."""
        return [name for name, members in self.replaced.items() if not set(members).isdisjoint(self.done)]
