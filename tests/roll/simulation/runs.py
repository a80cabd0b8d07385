"""The real loop, on the simulated cloud: stand-ins for `observe`, `act` and Terraform's plan."""

from attrs import evolve

from hostspread.health.losses import Lost
from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core.decide import LOCK_SECONDS
from hostspread.maintenance.core.goal import Limits, Policy, Task
from hostspread.maintenance.core.membership import membership_from_now, with_membership
from hostspread.maintenance.core.view import Member, Rival, View
from hostspread.maintenance.mending.faults import Scope, choose
from hostspread.maintenance.plans.tasks import with_restarts
from hostspread.maintenance.session import Job, with_tasks
from hostspread.maintenance.settings import Settings
from hostspread.maintenance.stops import Stopped
from hostspread.model.backends import Backend, BackendPool
from hostspread.model.command import Command
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.live_server import LiveServer
from hostspread.model.pool import find_pools
from hostspread.model.project import Project
from hostspread.model.quorums import Pattern, StatedQuorum
from hostspread.model.server import Server
from tests.roll.simulation.world import BOOT_SECONDS, STOP_SECONDS

GROUP = Group(key="g", id="g", name="apart", policy="soft-anti-affinity")
FOREVER = float("inf")


class Process:
    """One run of a command. It is its own observer, actor, waiter and lock."""

    warnings = ()

    def __init__(self, world, *, repairs):
        self.world, self.members, self.before_look = world, {}, lambda: None
        self.observer = self.waiter = self.lock = self
        setup = world.setup
        names = ["before", "after", *{setup.test} & {"ready", "health"}]
        names += ["join", "leave"] if setup.membership else []
        commands = {name: Command(name, "true") for name in names}
        policy = Policy(**commands, batch=setup.batch, hold_seconds=setup.hold)
        self.settings = Settings(policy=policy, limits=Limits(member=100), replace=["*"], restart=["*"])
        self.to_restart = set()
        self.repairs, self.asked_for, self.planned_for = repairs, set(), {}

    def begin(self):
        """Give the run, or else the findings that refuse it."""
        setup, machines = self.world.setup, self.world.machines
        names = [name for name, each in machines.items() if each.exists or not each.doomed]
        self.shown = {name: machines[name].generation for name in names}
        quorums = [StatedQuorum(Pattern("db"), setup.quorum)] if setup.stated else []
        pools = find_pools([self._server(machines[name]) for name in names], quorums)
        goal = self.settings.goal_for(pools)
        view = self.observe(names, goal)
        goal = with_tasks(goal, view, (), own=names)
        self.left = []
        self.goal = self._repair(goal, view) if self.repairs else self._roll(goal, view)
        try:
            job = Job.of(self, view)
        except Stopped as stopped:
            return stopped.findings
        refusals = set(job.rehearsal.start.findings) - job.rehearsal.excused
        if any(each.rule == "no-test" or not self.repairs for each in refusals):
            return tuple(refusals)
        return job.start(stale=True)

    def _roll(self, goal, view):
        setup, tasks, replaced = self.world.setup, [], []
        for name, member in view.members.items():
            each = self.world.machines[name]
            if setup.goal == "replace" and int(name[3:]) in setup.chosen:
                if self.settings.has_replaced(member):
                    replaced.append(name)
                else:
                    self.asked_for.add(name)
            if setup.goal == "restart" and int(name[3:]) in setup.chosen:
                if self.settings.has_restarted(member):
                    replaced.append(name)
                else:
                    self.to_restart.add(name)
            if each.doomed:
                effect = "removes"
            elif not each.exists:
                effect = "adds"
            elif each.outdated or name in self.asked_for or (each.bad_image and not self.world.bad_image):
                effect = "restarts"
            elif not each.on or not each.has_volume:
                effect = "starts"
            else:
                continue
            pulls = [task.address for task in tasks if setup.chained and effect == task.effect == "restarts"]
            last, consent = name == f"db-{setup.last}", each.doomed and setup.may_destroy
            tasks.append(
                Task(address=name, effect=effect, pulls=frozenset(pulls), last=last, may_destroy=consent)
            )
        has_rest = bool(tasks)
        tasks = with_restarts(tasks, [view[name].server for name in sorted(self.to_restart)], ())
        return evolve(
            goal, tasks=with_membership(tasks, view, goal), done_earlier=replaced, has_rest=has_rest
        )

    def _repair(self, goal, view):
        setup = self.world.setup
        servers = [member.server for member in view.members.values() if member.live.existence != "planned"]
        project = Project.of(servers, [evolve(GROUP, members=tuple(each.id for each in servers))])
        drain = Lost(("shared",) if setup.goal == "drain" else ())
        scope = Scope(drain=drain, may_migrate=setup.admin, may_evacuate=setup.admin)
        tasks, self.left = choose(project, goal, scope)
        return evolve(goal, tasks=tasks)

    # What it sees.

    def observe(self, addresses, goal, changed=()):
        self.before_look()
        for name in addresses:
            self.members[name] = self._member(self.world.machines[name], name in changed)
        return self.view(addresses)

    def view(self, fresh=()):
        locked = self in self.world.locks
        return View(members=dict(self.members), fresh=frozenset(fresh), locked=locked, now=self.world.now)

    def _member(self, each, changed):
        world, setup, server = self.world, self.world.setup, self._server(each)
        monitored, answers, backends = setup.test == "monitor", world.answers(each), ()
        if each.exists and (setup.balancer or monitored):
            pool = BackendPool(
                id="p",
                name="p",
                balancer="front",
                provider=setup.balancer or "amphora",
                monitor_seconds=BOOT_SECONDS + 5 if monitored else None,
            )
            unprobed = each.on and each.stops_at is None and world.now < each.serves_at
            status = "NO_MONITOR" if not monitored else "ONLINE" if answers or unprobed else "ERROR"
            status = status if each.enabled else "OFFLINE"
            backends = (
                Backend(id=each.name, pool=pool, server_id=server.id, enabled=each.enabled, status=status),
            )
        asked = setup.test == "ready" or (setup.test == "health" and changed)
        rejected = monitored and backends and backends[0].status == "ERROR"
        if server.live.up and ((asked and not answers) or rejected):
            server = evolve(server, live=evolve(server.live, failed_test=setup.test))
        is_new = each.generation != self.shown[each.name]
        return Member(
            server=server, record=each.record, backends=backends, rival=self._rival(), is_new=is_new
        )

    def _server(self, each):
        world, setup = self.world, self.world.setup
        host_state = "fenced" if each.host in world.fenced_hosts else None
        if setup.admin and not host_state:
            host_state = "silent" if each.host in world.dead_hosts else "up"
        live = LiveServer(
            status="ACTIVE" if each.on else "SHUTOFF",
            task=None if each.stops_at is None else "powering-off",
            host=each.host,
            host_state=host_state,
            missing_volumes=() if each.has_volume else ("data",),
        )
        if not each.exists:
            live = LiveServer(existence="missing" if each.generation or each.doomed else "planned")
        intent = Intent(stack="s", pool="db", quorum=1 if setup.stated else setup.quorum)
        id = f"{each.generation}-{each.name}"
        return Server(address=each.name, name=each.name, id=id, intent=intent, live=live)

    def _rival(self):
        others = [until for holder, until in self.world.locks.items() if holder is not self]
        return (
            Rival(holder="other", alive=FOREVER in others)
            if max(others, default=-1) > self.world.now
            else None
        )

    # What it does.

    def act(self, action):
        failure = None
        if isinstance(action, do.StepAction | do.Start | do.Join | do.Restore | do.Finish):
            failure, self.world.next_failure = self.world.next_failure, None
        machines = [self.world.machines[name] for name in action.members]
        if failure in (None, "lost reply", "half done"):
            self._carry_out(action, machines, half=failure == "half done")
        for each in machines:
            self.members[each.name] = evolve(self.members[each.name], record=each.record, rival=self._rival())
        # A request to Nova or Octavia that may pass is simply decided again.
        repeated = isinstance(action, do.Drain | do.ShutDown | do.Start | do.Restore) and failure != "refused"
        repeated |= isinstance(action, do.Join)
        if failure and not repeated:
            stopped = Stopped.by("terraform-failed", failure, "try again", failure)
            stopped.may_pass = isinstance(action, do.Change) and failure != "refused"
            raise stopped

    def _carry_out(self, action, machines, *, half):
        world = self.world
        tasks = {task.address: task for task in getattr(action, "step", ())}
        at_risk = [world.machines[name] for name, task in tasks.items() if task.drains]
        if isinstance(action, do.Begin | do.Drain | do.Leave | do.ShutDown | do.Change):
            world.take_from_pool(at_risk)
        if isinstance(action, do.Lock) and not self._rival():
            world.locks = {self: FOREVER}
        for each in machines:
            match action:
                case do.Prepare() if each.generation != self.planned_for.get(
                    each.name, self.shown[each.name]
                ):
                    raise Stopped.by("plan-changed", "somebody else has replaced it", "run it again")
                case do.Begin():
                    each.cordoned |= each in at_risk and each.exists
                    membership = membership_from_now(tasks[each.name], self.members[each.name])
                    each.record = evolve(each.record, begun=True, unreached=False, membership=membership)
                    if each.name in self.asked_for and not self.members[each.name].is_new:
                        replacing = self.settings.replacing(self.members[each.name].server)
                        each.record = evolve(each.record, replacing=replacing)
                case do.Drain():
                    assert world.setup.balancer != "ovn" or world.setup.test != "monitor"
                    each.record, each.enabled = evolve(each.record, drained=frozenset({each.name})), False
                case do.ShutDown() if each.stops_at is None:
                    each.stops_at = world.now + STOP_SECONDS
                case do.Leave():
                    each.is_member, each.record = False, evolve(each.record, membership="left")
                case do.Join():
                    assert int(each.name[3:]) >= world.setup.size, "an old member or a founder joins"
                    each.is_member, each.record = True, evolve(each.record, membership="joined")
                case do.Change():
                    if each.name in self.to_restart:
                        each.restarted = not each.on or each.host in world.dead_hosts
                        each.record = evolve(each.record, restarted=self.settings.restarted_now())
                    self._change(each, tasks[each.name], half=half)
                case do.Start() if each.host not in world.dead_hosts:
                    world.boot(each)
                case do.Restore():
                    each.enabled = True
                case do.Finish():
                    each.cordoned = False
                    each.record = each.record.finished(stays_begun=each.name in action.unproved)
                case do.GiveUp(unreached=True) if each.record.begun:
                    each.record = evolve(each.record, unreached=True)
                case do.Forget():
                    each.record = evolve(each.record, replacing="", restarted="")

    def _change(self, each, task, *, half):
        world = self.world
        if task.way == "migrate":
            each.host = each.host if each.host in world.dead_hosts else world.free_host()
        elif task.effect == "starts" or task.way == "restart":
            each.has_volume = True
        else:
            world.destroy(each, for_good=task.effect == "removes")
            each.exists, each.host = task.effect != "removes", world.free_host()
            world.boot(each)
            if task.way == "apply":
                each.generation += 1
                each.outdated, each.bad_image, each.has_volume = False, world.bad_image, not half
                self.planned_for[each.name] = each.generation

    def end(self, *, killed):
        if self in self.world.locks:
            self.world.locks[self] = self.world.now + LOCK_SECONDS if killed else 0

    def pause(self, _waited):
        self.world.pass_time(20)

    def stage(self, *_):
        """Nobody reads its events."""

    note = awaits = stage
