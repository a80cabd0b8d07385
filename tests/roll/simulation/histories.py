"""Plays a history: a first run, troubles, perhaps a second run, and then reruns once the troubles stop."""

from hypothesis import strategies as st

from hostspread.maintenance.loop import Run
from tests.roll.simulation.runs import Process
from tests.roll.simulation.world import Broken, Setup, World

MOST_TURNS = 3000
FAILURES = ["refused", "lost request", "lost reply", "half done"]
TROUBLES = [
    "sick",
    "recovers",
    "dead host",
    "fenced",
    "kill",
    "rerun",
    "second run",
    "second repair",
    *FAILURES,
]


@st.composite
def setups(draw):
    size = draw(st.sampled_from([3, 3, 3, 5, 5, 1, 2, 4, 7, 9]))
    goal = draw(
        st.sampled_from(
            ["edit", "edit", "replace", "restart", "resize", "resize", "found", "repair", "drain"]
        )
    )
    member = st.integers(0, size - 1)
    everyone = (
        st.just(frozenset(range(size))) if goal in ("edit", "replace", "restart") else st.just(frozenset())
    )
    test = draw(st.sampled_from(["ready", "ready", "monitor", "health", None]))
    return Setup(
        size=size,
        quorum=draw(st.sampled_from(["majority", "majority", 1]) | st.integers(0, size)),
        stated=draw(st.booleans()),
        goal=goal,
        chosen=draw(everyone | st.frozensets(member, max_size=3)),
        added=draw(st.integers(0, 2)) if goal == "resize" else 0,
        removed=draw(st.integers(0, min(size, 3))) if goal == "resize" else 0,
        may_destroy=draw(st.booleans()),
        chained=draw(st.booleans()),
        last=draw(st.none() | member),
        batch=draw(st.sampled_from([1, 1, 2, 4])),
        test=test,
        membership=test == "ready" and draw(st.booleans()),
        hold=draw(st.sampled_from([0, 0, 30, 500])),
        balancer=draw(st.sampled_from([None, "amphora", "ovn"])),
        admin=draw(st.booleans()),
        bad_image=draw(st.sampled_from([False, False, False, True])),
    )


# Each comes so many turns after the one before, and strikes that member if it needs one.
troubles = st.lists(st.tuples(st.integers(0, 18), st.sampled_from(TROUBLES), st.integers(0, 8)), max_size=6)


def play(setup, troubles):
    world = World(setup)
    history = History(world)
    history.start()
    for turns, trouble, number in troubles:
        history.go_on(turns)
        history.strike(trouble, world.machines[f"db-{number % len(world.machines)}"])
    history.go_on(MOST_TURNS)
    if history.running:
        raise Broken("a run does not end")

    history.calm_down()
    if not history.reached:
        history.start()
        history.go_on(MOST_TURNS)
    if is_possible(setup) and not history.reached:
        raise Broken(f"the rerun does not finish: {history.last_findings}")
    return history


def is_possible(setup):
    """Whether a pool that is well can always spare a member, has a test, and lets a bad member go first."""
    if setup.chained and setup.bad_image:
        return False
    sizes = range(setup.size - setup.removed, setup.size + setup.added + 1)
    return setup.test and all(size - 1 >= max(setup.needs(size), 1) for size in sizes)


class History:
    def __init__(self, world):
        self.world, self.running, self.pending = world, {}, []
        self.repairs = world.setup.goal in ("repair", "drain")
        self.reached, self.last_findings, self.starts = False, (), 0

    def start(self, *, repairs=None):
        process = Process(self.world, repairs=self.repairs if repairs is None else repairs)
        self.starts += 1
        if isinstance(run := process.begin(), Run):
            process.before_look = lambda: self._befall(process)
            self.running[process] = run
        else:
            self.last_findings = run

    def go_on(self, turns):
        for _ in range(turns):
            for process, run in list(self.running.items()):
                if end := run.turn():
                    self._ended(process, (*process.left, *end.findings))
            if not self.running:
                return

    def strike(self, trouble, machine):
        if trouble in FAILURES:
            self.world.next_failure = trouble
        elif trouble in ("kill", "rerun"):
            for process in self.running:
                process.end(killed=True)
            self.running.clear()
        elif trouble.startswith("second"):
            self.start(repairs=self.repairs or trouble == "second repair")
        elif self.world.setup.test in ("ready", "monitor"):  # nothing else could show it
            self.pending.append((trouble, machine))
        if trouble == "rerun":
            self.start()

    def _befall(self, process):
        """Just before a look, as no program can know what happens between its look and its action."""
        if any(other is not process and other in self.world.locks for other in self.running):
            return
        for trouble, machine in self.pending:
            machine.sick = trouble == "sick" or (machine.sick and trouble != "recovers")
            if trouble in ("dead host", "fenced"):
                self.world.dead_hosts.add(machine.host)
            if trouble == "fenced":
                self.world.fenced_hosts.add(machine.host)
        self.pending.clear()

    def calm_down(self):
        """Hosts come back, and restart their guests. The bad image is taken back."""
        world = self.world
        spoilt = [each for each in world.machines.values() if each.bad_image]
        for each in world.machines.values():
            each.sick = False
            # No run takes down one that only fails its test while the pool has too few, so the user does.
            each.on &= len(spoilt) < 2 or each not in spoilt
        world.dead_hosts.clear()
        world.fenced_hosts.clear()
        world.bad_image, world.next_failure = False, None
        self.pending.clear()
        world.pass_time(30)

    def _ended(self, process, findings):
        """The third invariant: exit status 0 means that the goal is reached."""
        del self.running[process]
        process.end(killed=False)
        self.last_findings = findings
        if any(finding.severity == "error" for finding in findings) or process.repairs != self.repairs:
            return
        self.reached = True
        if missed := list(self._missed(process)):
            raise Broken(f"exit status 0, but {missed}")

    def _missed(self, process):
        world, setup = self.world, self.world.setup
        staying = [each for each in world.machines.values() if not each.doomed]
        yield from (f"{each.name} stays" for each in world.machines.values() if each.doomed and each.exists)
        for each in staying:
            asked_for = setup.goal == "replace" and int(each.name[3:]) in setup.chosen
            if not each.exists or each.outdated or (asked_for and not each.generation):
                yield f"{each.name} is not changed"
            if setup.goal == "restart" and int(each.name[3:]) in setup.chosen and not each.restarted:
                yield f"{each.name} is not restarted"
            if not each.is_member:
                yield f"{each.name} has not joined"
            if each.bad_image and setup.test:
                yield f"{each.name} has the bad image"
            if each.name in process.goal.touched and (each.record.begun or each.cordoned or not each.enabled):
                yield f"{each.name} is not back in service"
        crowd = [each for each in staying if each.host == "shared"]
        if self.repairs and len(crowd) > (setup.goal == "repair") and "shared" not in world.dead_hosts:
            yield "the host is still in use"
        alone = not self.running and not any(each.record.begun for each in staying)
        if staying and setup.test and alone and sum(map(world.answers, staying)) < setup.needs(len(staying)):
            yield "the pool is below its quorum"
