"""A small cloud with one pool, which knows the truth and judges each action by it."""

from attrs import define, field, frozen

from hostspread.maintenance.core.view import Record

BOOT_SECONDS, STOP_SECONDS = 25, 10


class Broken(AssertionError):
    """An invariant does not hold."""


@frozen(kw_only=True)
class Setup:
    size: int
    quorum: int | str
    stated: bool  # with --quorum
    goal: str  # edit, replace, restart, resize, found, repair or drain
    chosen: frozenset[int] = frozenset()  # to edit or replace; for a repair, those that are stopped
    added: int = 0
    removed: int = 0
    may_destroy: bool = False
    chained: bool = False
    last: int | None = None
    batch: int = 1
    test: str | None = "ready"  # ready, health or monitor
    balancer: str | None = None  # amphora or ovn
    admin: bool = False
    bad_image: bool = False
    membership: bool = False  # a new member serves only after `join`, and one that goes must `leave`
    hold: int = 0

    def needs(self, size):
        return size // 2 + 1 if self.quorum == "majority" else self.quorum


@define(kw_only=True)
class Machine:
    name: str
    host: str
    exists: bool = True
    generation: int = 0
    outdated: bool = False
    doomed: bool = False
    on: bool = True
    stops_at: float | None = None
    serves_at: float = 0
    sick: bool = False
    bad_image: bool = False
    has_volume: bool = True
    enabled: bool = True  # in the load balancer
    is_member: bool = True
    restarted: bool = False
    cordoned: bool = False  # by --before
    record: Record = Record()  # noqa: RUF009


@define
class World:
    setup: Setup
    machines: dict[str, Machine] = field(init=False)
    now: float = 0
    dead_hosts: set[str] = field(factory=set)
    fenced_hosts: set[str] = field(factory=set)
    locks: dict[object, float] = field(factory=dict)  # by holder, when each expires
    bad_image: bool = field(init=False)
    next_failure: str | None = None
    hosts_made: int = 0

    def __attrs_post_init__(self):
        setup, self.machines = self.setup, {}
        self.bad_image = setup.bad_image
        for number in range(setup.size + setup.added):
            self.machines[f"db-{number}"] = Machine(
                name=f"db-{number}",
                host="shared" if setup.goal in ("repair", "drain") and number < 2 else self.free_host(),
                exists=number < setup.size and setup.goal != "found",
                is_member=number < setup.size or not setup.membership,
                outdated=setup.goal in ("edit", "resize") and number in setup.chosen,
                doomed=number < setup.removed,
                on=setup.goal != "repair" or number not in setup.chosen,
            )

    def free_host(self):
        self.hosts_made += 1
        return f"h{self.hosts_made}"

    def pass_time(self, seconds):
        self.now += seconds
        for each in self.machines.values():
            if each.stops_at is not None and each.stops_at <= self.now and each.host not in self.dead_hosts:
                each.on, each.stops_at = False, None

    def answers(self, each):
        runs = each.exists and each.on and each.stops_at is None and each.host not in self.dead_hosts
        runs = runs and each.is_member
        if self.setup.goal == "found":  # no member of a new cluster serves alone
            runs = runs and 2 * sum(other.exists for other in self.machines.values()) > len(self.machines)
        return (
            runs and each.has_volume and not each.sick and not each.bad_image and each.serves_at <= self.now
        )

    def serves(self, each):
        return self.answers(each) and each.enabled and not each.cordoned

    def boot(self, each):
        each.on, each.stops_at, each.sick, each.serves_at = True, None, False, self.now + BOOT_SECONDS

    def take_from_pool(self, going):
        """The first invariant: no action of ours takes a pool below its quorum."""
        setup, members = self.setup, [each for each in self.machines.values() if each.exists]
        if not (harmed := [each for each in going if self.answers(each)]):
            return
        if setup.may_destroy and all(each.doomed for each in self.machines.values()):
            return
        size = len(members) - sum(each.doomed and setup.may_destroy for each in going)
        needed = setup.needs(size)
        if len(harmed) > 1 and setup.quorum == 1 and not setup.stated:
            needed = size // 2 + 1
        left = [each.name for each in members if self.serves(each) and each not in going]
        if len(left) < needed:
            raise Broken(f"below the quorum: {left} are left without {[each.name for each in going]}")

    def destroy(self, each, *, for_good):
        """The second: no disk or port is taken from a guest that may run, or that has no successor yet."""
        if each.exists and each.on and each.host not in self.fenced_hosts:
            raise Broken(f"data at risk: the guest of {each.name} may still be writing")
        if for_good and self.setup.membership and each.is_member:
            raise Broken(f"{each.name} goes without having left")
        if for_good and any(
            not other.exists and not other.doomed for other in self.machines.values() if not other.generation
        ):
            raise Broken(f"data at risk: {each.name} goes before its successor is made")
