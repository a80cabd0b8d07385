"""What the user asks of a run."""

import time
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256

from attrs import evolve, field, frozen

from hostspread.findings import input_error
from hostspread.findings.waivers import Waiver
from hostspread.impact.options import GuardOptions
from hostspread.maintenance.core.goal import Goal, Limits, Policy
from hostspread.maintenance.core.view import Member
from hostspread.maintenance.names import Names
from hostspread.maintenance.reports import RunReport
from hostspread.model.notes import UpdatePolicy
from hostspread.model.pool import Pool
from hostspread.model.server import Server
from hostspread.projects.stack_folder import StackFolder, find_policy

RESTART_COUNTS_SECONDS = 24 * 3600
"""After that, a run that was given up is forgotten: the same command is then for another update."""


def as_names(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


@frozen(kw_only=True)
class Settings:
    cloud: str | None = None
    region: str | None = None
    policy: Policy = field(factory=Policy)
    """From the flags. Its commands beat those of a pool's own policy."""
    batch: int | None = None
    stacks: Sequence[StackFolder] = ()
    """Those that hold the pools' own policies."""
    limits: Limits = field(factory=Limits)
    last: tuple[str, ...] = field(default=(), converter=as_names)
    replace: tuple[str, ...] = field(default=(), converter=as_names)
    restart: tuple[str, ...] = field(default=(), converter=as_names)
    fenced: tuple[str, ...] = field(default=(), converter=as_names)
    names: Names = field(factory=Names)
    options: GuardOptions = field(factory=GuardOptions)
    waivers: Sequence[Waiver] = ()
    record: bool = True
    dry_run: bool = False
    approve: Callable[[RunReport], bool] | None = None

    def __attrs_post_init__(self) -> None:
        limits = self.limits
        for name, value, least in [
            ("batch", 1 if self.batch is None else self.batch, 1),
            ("time_limit", limits.member, 1),
            ("move_time_limit", limits.move, 1),
            ("drain_seconds", limits.drain, 0),
        ]:
            if not isinstance(value, int | float) or value < least:
                raise input_error(name, f"it cannot be {value!r}", f"give a number that is at least {least}")

    def goal_for(self, pools: Sequence[Pool]) -> Goal:
        """One with no tasks yet."""
        found = {each.address: find_policy(self.stacks, each) for pool in pools for each in pool.members}
        return Goal(
            pools=pools,
            usual_policy=evolve(self.policy, batch=self.batch or self.policy.batch),
            policies={address: self._with_flags(*own) for address, own in found.items() if own},
            limits=self.limits,
            waivers=self.waivers,
        )

    def _with_flags(self, stack: StackFolder, own: UpdatePolicy) -> Policy:
        flags = self.policy
        return Policy(
            ready=flags.ready or stack.command(own, "ready"),
            health=flags.health,
            before=flags.before or stack.command(own, "before"),
            after=flags.after or stack.command(own, "after"),
            join=stack.command(own, "join"),
            leave=stack.command(own, "leave"),
            hold_seconds=own.hold_seconds,
            batch=self.batch or own.batch,
            own_batch=own.batch,
        )

    def replacing(self, server: Server) -> str:
        """For the record: this request, and the server that it is to replace."""
        return f"{_request(self.replace)}:{server.id[:8]}"

    def has_replaced(self, member: Member) -> bool:
        """Whether an earlier run of this request has made its server."""
        recorded = member.record.replacing
        is_other = member.live.existence == "exists" and recorded != self.replacing(member.server)
        return recorded.startswith(f"{_request(self.replace)}:") and is_other

    def restarted_now(self) -> str:
        """For the record: this request, and the time."""
        return f"{_request(self.restart)}:{time.time():.0f}"

    def has_restarted(self, member: Member) -> bool:
        request, _, when = member.record.restarted.partition(":")
        is_recent = when.isdecimal() and time.time() - int(when) < RESTART_COUNTS_SECONDS
        return request == _request(self.restart) and is_recent


def _request(names: Iterable[str]) -> str:
    return sha256(repr(sorted(names)).encode()).hexdigest()[:8]
