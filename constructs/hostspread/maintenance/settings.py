"""What the user asks of a run, and how the names in it are matched with servers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256

from attrs import field, frozen

from hostspread.cloud.nova import Nova
from hostspread.findings import input_error, suggest
from hostspread.findings.waivers import Waiver
from hostspread.health.losses import find_places
from hostspread.impact.options import GuardOptions
from hostspread.maintenance.core.goal import Goal, Limits, Policy
from hostspread.maintenance.core.view import Member
from hostspread.maintenance.reports import RunReport
from hostspread.model.minimums import Pattern
from hostspread.model.pool import Pool
from hostspread.model.project import Project
from hostspread.model.server import Server


def names(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


@frozen(kw_only=True)
class Settings:
    cloud: str | None = None
    policy: Policy = field(factory=Policy)
    limits: Limits = field(factory=Limits)
    last: tuple[str, ...] = field(default=(), converter=names)
    replace: tuple[str, ...] = field(default=(), converter=names)
    fenced: tuple[str, ...] = field(default=(), converter=names)
    options: GuardOptions = field(factory=GuardOptions)
    waivers: Sequence[Waiver] = ()
    record: bool = True
    dry_run: bool = False
    approve: Callable[[RunReport], bool] | None = None

    def __attrs_post_init__(self) -> None:
        policy, limits = self.policy, self.limits
        for name in "ready", "health", "before", "after":  # an unset shell variable would switch a test off
            if (command := getattr(policy, name)) is not None and not command.strip():
                raise input_error(
                    f"--{name}", "the command is empty", "give a shell command, or leave it out"
                )
        for name, value, least in [
            ("batch", policy.batch, 1),
            ("time_limit", limits.member, 1),
            ("move_time_limit", limits.move, 1),
            ("drain_seconds", limits.drain, 0),
        ]:
            if not isinstance(value, int | float) or value < least:
                raise input_error(name, f"it cannot be {value!r}", f"give a number that is at least {least}")

    def goal_for(self, pools: Sequence[Pool]) -> Goal:
        """One with no tasks yet."""
        return Goal(pools=pools, usual_policy=self.policy, limits=self.limits, waivers=self.waivers)

    def replacing(self, server: Server) -> str:
        """For the record: this request, and the server that it is to replace."""
        return f"{self._request}:{server.id[:8]}"

    def has_replaced(self, member: Member) -> bool:
        """Whether an earlier run of this request has made its server."""
        recorded = member.record.replacing
        is_other = member.live.existence == "exists" and recorded != self.replacing(member.server)
        return recorded.startswith(f"{self._request}:") and is_other

    @property
    def _request(self) -> str:
        return sha256(repr(sorted(self.replace)).encode()).hexdigest()[:8]


def named(
    flag: str, given: Sequence[str], servers: Sequence[Server], *, required: bool = True
) -> frozenset[str]:
    """The addresses that a flag stands for. A mistyped name is refused, and so is a doubtful `--replace`."""
    found: Mapping[str, list[str]] = {
        name: [each.address for each in servers if Pattern(name).names(each.names)] for name in given
    }
    for name, addresses in found.items():
        if required and not addresses:
            fix = suggest(name, (server.name or server.address for server in servers))
            raise input_error(flag, f"there is no server {name!r}", fix)
        if flag == "--replace" and len(addresses) > 1 and "*" not in name:
            fix = f"give one of their addresses: {', '.join(addresses)}"
            raise input_error(flag, f"{len(addresses)} servers are called {name!r}", fix)
    return frozenset(address for addresses in found.values() for address in addresses)


def fenced_hosts(settings: Settings, projects: Sequence[Project], nova: Nova) -> tuple[str, ...]:
    """As the map labels them."""
    hosts = find_places("--fenced", settings.fenced, projects, cache(nova.places)).names
    fix = "name only a host that the operator has powered off"
    for live in (server.live for project in projects for server in project.servers.values()):
        if live.zone in hosts:
            raise input_error("--fenced", f"{live.zone} is a zone", fix)
        if live.host_label in hosts and live.host_state in ("up", "disabled"):
            raise input_error("--fenced", f"{live.host_label} is alive", fix)
    return hosts
