"""What a run is to do, and the rules that it keeps to. Nothing here changes during a run."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal, Self

from attrs import field, frozen

from hostspread.findings import Finding
from hostspread.findings.waivers import Waiver
from hostspread.model.command import Command, from_flag
from hostspread.model.pool import Pool

Way = Literal["apply", "restart", "revive", "reboot", "evacuate", "migrate", "shelve"]
"""`apply` is Terraform's. The others are Nova's."""

Effect = Literal["adds", "starts", "keeps", "moves", "stops", "restarts", "removes"]
"""What a task means for the member's service. One that `moves` serves throughout, as in a live migration."""


@frozen(kw_only=True, cache_hash=True)
class Task:
    """One thing to be done to one member."""

    address: str
    effect: Effect
    way: Way = "apply"
    action: str = ""
    """One word for the user's commands, such as `replace`."""
    fate: str = ""
    """Such as "replaced"."""
    causes: tuple[str, ...] = ()
    """Each completes "because …"."""
    targets: tuple[str, ...] = ()
    pulls: frozenset[str] = frozenset()
    """The other members whose pending changes Terraform would apply along with these targets."""
    last: bool = False
    alone: bool = False
    """Whether it is kept out of batches."""
    may_destroy: bool = False
    """Whether `--allow-destroy` names it."""
    founds: bool = False
    """Whether its pool does not run yet. None of a new cluster serves alone, so they are made together."""
    joins: bool = False
    """Whether it is new to a running pool that has a `join` command."""

    @property
    def puts_at_risk(self) -> bool:
        """A member that is added may run already, if an apply was interrupted."""
        return self.effect not in ("starts", "keeps")

    @property
    def drains(self) -> bool:
        return self.puts_at_risk and self.effect != "moves"

    @property
    def shuts_down(self) -> bool:
        """The provider stops a server itself where that is the change, and fails if it is stopped already."""
        return self.drains and self.effect != "stops"

    @property
    def boots(self) -> bool:
        return self.effect in ("adds", "starts", "restarts")


Step = tuple[Task, ...]
"""Tasks that are carried out together."""


def describe(step: Step) -> str:
    founders = [task.address for task in step if task.founds and task.effect == "adds"]
    sentences = [f"{', '.join(founders)} are created together"] if len(founders) > 1 else []
    for task in (each for each in step if len(founders) < 2 or each.address not in founders):
        because = f", because {', and '.join(task.causes)}" if task.causes else ""
        sentences.append(f"{task.address} is {task.fate}{because}")
    return "; ".join(sentences)


def addresses_of(tasks: Iterable[Task]) -> tuple[str, ...]:
    return tuple(task.address for task in tasks)


@frozen(kw_only=True)
class Policy:
    """How a member is changed: by its pool's `UpdatePolicy`, with the flags on top."""

    ready: Command | None = None
    """Passes for a member that serves, whatever its version."""
    health: Command | None = None
    """Must pass for a member that has changed. No other is asked."""
    before: Command | None = None
    after: Command | None = None
    join: Command | None = None
    leave: Command | None = None
    hold_seconds: float = 0
    batch: int = 1
    own_batch: int = 1
    """The batch that is set on the pool itself, which need leave no majority."""

    @classmethod
    def from_flags(cls, ready: str | None, health: str | None, before: str | None, after: str | None) -> Self:
        return cls(
            ready=from_flag("ready", ready),
            health=from_flag("health", health),
            before=from_flag("before", before),
            after=from_flag("after", after),
        )

    @property
    def has_test(self) -> bool:
        return bool(self.ready or self.health)

    @property
    def has_own_test(self) -> bool:
        """Whether `ready` is the pool's, and no flag."""
        return bool(self.ready and not self.ready.is_flag)


@frozen(kw_only=True)
class Limits:
    """All in seconds."""

    member: float = 300
    """For each command, and for a member to serve again."""
    move: float = 3600
    """For Nova to migrate, shelve or evacuate a server."""
    drain: float = 5
    """The pause for connections to end, after a member has left its load balancers."""

    @property
    def brief(self) -> float:
        """For something that should be well already."""
        return min(self.member, 60)

    @property
    def cloud(self) -> float:
        """For an action of the cloud's. Nova gives a guest a minute to shut down."""
        return max(self.member, 90)


@frozen(kw_only=True, eq=False)
class Goal:
    tasks: Sequence[Task] = ()
    pools: Sequence[Pool] = ()
    """Only who is in each counts here. The view says how they run."""
    resumed: Sequence[str] = ()
    """The members that an earlier run began, and did not finish."""
    done_earlier: Sequence[str] = ()
    """Those that an earlier run of the same `--replace` or `--restart` has dealt with."""
    unrecorded: frozenset[str] = frozenset()
    """Those that an earlier run may have changed, and whose record would have gone with their ports."""
    has_rest: bool = False
    """Whether Terraform has more to apply than the tasks."""
    leader_only: frozenset[str] = frozenset()
    """The ids of the balancers' pools that turn away members which serve, as one for a database does."""

    usual_policy: Policy = field(factory=Policy)
    policies: Mapping[str, Policy] = field(factory=dict)
    """By the address of a member."""
    limits: Limits = field(factory=Limits)
    waivers: Sequence[Waiver] = ()

    def policy_of(self, address: str) -> Policy:
        return self.policies.get(address, self.usual_policy)

    def action_on(self, address: str) -> str:
        return self._actions.get(address, "")

    def pools_of(self, addresses: Iterable[str]) -> list[Pool]:
        numbers = {number for address in addresses for number in self._pool_numbers.get(address, ())}
        return [self.pools[number] for number in sorted(numbers)]

    def with_peers(self, addresses: Sequence[str]) -> frozenset[str]:
        peers = (member.address for pool in self.pools_of(addresses) for member in pool.members)
        return frozenset((*addresses, *peers))

    def is_waived(self, finding: Finding) -> bool:
        return any(waiver.covers(finding) for waiver in self.waivers)

    @cached_property
    def touched(self) -> tuple[str, ...]:
        """The only members that the run may act on."""
        return tuple(dict.fromkeys((*self.resumed, *self.done_earlier, *addresses_of(self.tasks))))

    @cached_property
    def _actions(self) -> dict[str, str]:
        """What an earlier run did to a member is not known."""
        return dict.fromkeys(self.resumed, "resume") | {task.address: task.action for task in self.tasks}

    @cached_property
    def _pool_numbers(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, pool in enumerate(self.pools):
            for member in pool.members:
                numbers.setdefault(member.address, []).append(number)
        return numbers
