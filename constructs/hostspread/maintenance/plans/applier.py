"""Plans and applies each step, and the rest of the change. It applies nothing that was not shown."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from attrs import define, evolve, field

from hostspread.impact.reading import read_disruption
from hostspread.maintenance.core.goal import Step, Task, addresses_of
from hostspread.maintenance.core.progress import TRIES
from hostspread.maintenance.core.verdicts import not_active
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.plans.planner import Planner
from hostspread.maintenance.plans.restores import Restores
from hostspread.maintenance.plans.situation import Situation
from hostspread.maintenance.plans.strays import stray_attachments, stray_servers
from hostspread.maintenance.plans.surprises import surprises, unshown_changes
from hostspread.maintenance.stops import Stopped, stopping_on_failure, terraform_failed
from hostspread.model.server import Server
from hostspread.projects.stack_folder import StackFolder
from hostspread.terraform.binary import SavedPlan, TerraformError
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import PORT, SERVER

_RESIZE = "a resize moves the server, so its zone needs another host with room that its group's policy allows"


@define(kw_only=True)
class Applier:
    planner: Planner
    observer: Observer
    shown: Situation
    tasks: Sequence[Task]
    replace: Collection[str]
    """The members to replace though they have no edit that forces it."""
    asked_for: Collection[str]
    """Those of them that `--replace` names."""
    first: Sequence[str] = ()
    """The security group rules to add before the steps."""
    restores: Restores = field(factory=Restores)
    is_first_deployment: bool = False
    """Then its one step applies everything, as a member's test may need any of it."""
    only_steps: bool = False
    """Whether the stack's other edits are to stay pending, as in a repair."""
    _saved: SavedPlan = field(init=False)
    _tried: set[str] = field(factory=set, init=False)

    def add_rules(self) -> None:
        if self.first:
            self.planner.waiter.stage("Adding the new security group rules, which a changed member may need")
            self._apply_shown(self.planner.plan(self.first))

    def prepare(self, step: Step) -> None:
        members = {address: self.observer.members[address] for address in addresses_of(step)}
        plan = partial(self._plan, step)
        saved = plan()
        if any(change.action == "create" for change in saved.plan.resources):
            self._claim_strays(saved, members.keys())
            live = {server.id: server for server in map(self.observer.read_server, members)}
            if attached := stray_attachments(Index(saved.plan), live):
                for address, id in attached.items():
                    self.planner.waiter.note("recording what an interrupted apply attached", address)
                    self.planner.terraform.adopt(address, id)
                saved = plan()
        self._require_shown(saved, members.keys())
        self._saved = saved

    def _plan(self, step: Step, *, refresh: bool = True) -> SavedPlan:
        members, targets = self.observer.members, _targets(step)
        replace = [each for each in addresses_of(step) if each in self.replace and not members[each].is_new]
        replace += self.restores.among(targets)
        if self.is_first_deployment:
            return self.planner.plan((), replace, in_order=None, refresh=refresh)
        founders = tuple(task.address for task in step if task.founds)
        return self.planner.plan(targets, replace, in_order=founders, refresh=refresh)

    def create_ports(self, step: Step) -> None:
        if ports := [each.address for each in Index(self._saved.plan).of(PORT) if each.action == "create"]:
            self._apply_shown(self.planner.plan(ports))
            self.prepare(step)

    @property
    def edits_tags(self) -> bool:
        return any(port.is_edited("tags") for port in Index(self._saved.plan).of(PORT))

    def apply(self, step: Step) -> None:
        addresses, saved = addresses_of(step), self._saved
        servers = [self.observer.members[address].server for address in addresses]
        groups = [server.group_key for server in servers if server.group_key]
        may_race = len(set(groups)) < len(groups) and not (step[0].founds and self.planner.edited)
        self._tried.update(addresses)
        try:
            with ExitStack() as undoing:
                if volumes := self.restores.among(_targets(step)):
                    undoing.enter_context(self.restores.setting_aside(volumes, self.planner.terraform))
                    saved = self._plan(step, refresh=False)  # a refresh would have it start the server
                    self._require_shown(saved, addresses)
                undoing.enter_context(self._parts_kept(saved, servers))
                self._delete_what_terraform_cannot(saved, servers)
                self.planner.waiter.awaits(f"{self.planner.terraform.program} apply", addresses)
                ids = self.planner.terraform.apply(saved, in_turn=may_race)
        except TerraformError as error:
            raise self._failure(error, servers) from None
        planned = {each.label: each for each in Index(saved.plan).of(SERVER) if "create" in each.actions}
        unknown = []
        for server in (each for each in servers if each.address in planned):
            stays_in_region = planned[server.address].after.known_text("region") in ("", server.region)
            if server.id and stays_in_region and ids.get(server.address):  # the state takes a while to read
                self.observer.follow(server.address, evolve(server, id=ids[server.address]))
            else:
                unknown.append(server.address)
        if unknown:
            self._follow_state(unknown)

    def apply_rest(self, skipped: Collection[str]) -> None:
        self.restores.delete_old_volumes(self.observer.services)
        if self.only_steps:  # a plan for one member leaves the outputs as they were
            rest = self.planner.plan_as_written()
            if not any(each.pending for each in rest.plan.resources):
                self._apply_shown(rest)
        elif skipped:
            self._apply_without(skipped)
        else:
            self._finish()

    def _finish(self) -> None:
        if self._apply_all() and not (rest := self.planner.plan_as_written()).empty:
            changes = [each.summary for each in rest.plan.resources if each.pending]
            summary = "everything was applied, yet the plan is still not empty"
            fix = f"run `{self.planner.terraform.program} plan` to see the argument that never settles"
            raise Stopped.by("plan-not-empty", summary, fix, *changes or ["only outputs change"])
        stack = self.planner.stack  # as it was read at the start, which is what the plans were made from
        if StackFolder.read(stack.path).configuration != stack.configuration:
            summary = "the stack was synthesized again during the roll, and now differs from what was shown"
            raise Stopped.by("plan-changed", summary, "run the command again to see what is left")

    def _apply_all(self) -> bool:
        """Say whether there was anything."""
        for tries_left in reversed(range(TRIES)):
            if (rest := self.planner.plan_as_written()).empty:
                return False
            self.planner.waiter.stage("Applying the rest, which takes no server down")
            try:
                self._apply_shown(rest)
                break
            except TerraformError as error:
                # A creation whose reply was lost would be made twice.
                creates = any("create" in change.actions for change in rest.plan.resources)
                if creates or not (tries_left and error.may_pass):
                    raise
                self.planner.announce_retry(error)
        return True

    def _apply_without(self, skipped: Collection[str]) -> None:
        """What is destroyed waits for the rerun, as a member that was skipped may need it."""
        theirs = {target for task in self.tasks if task.address in skipped for target in task.targets}
        stepped = {target for task in self.tasks for target in task.targets}
        pending = (each for each in self.shown.saved.plan.resources if each.pending and not each.destroyed)
        if targets := [each.address for each in pending if each.address not in stepped]:
            saved = self.planner.plan(targets)
            changes = [each for each in saved.plan.resources if each.pending]
            if changes and not any(each.destroyed or each.address in theirs for each in changes):
                self.planner.waiter.stage("Applying what does not depend on the members that were left")
                self._apply_shown(saved)

    def _apply_shown(self, saved: SavedPlan) -> None:
        self._require_shown(saved, ())
        if not saved.empty:
            self.planner.terraform.apply(saved)

    def _require_shown(self, saved: SavedPlan, members: Collection[str]) -> None:
        """A second try finds the step's own servers in any state."""
        retried, untried = self._tried.intersection(members), set(members) - self._tried
        planned = [each for each in read_disruption(saved.plan).servers if each.address not in retried]
        shown = [each for each in self.shown.disruption.servers if each.address in untried]
        details = list(surprises(planned, shown)) or list(unshown_changes(saved.plan, self.shown.saved.plan))
        for server in (each for each in planned if each.address in members and each.change.before):
            if server.id != self.observer.members[server.address].server.id:
                details.append(f"{server.address}: somebody else has replaced it")
        if details:
            summary = "the plan is no longer what was shown, so it was not applied"
            fix = "run the command again to see the steps as they are now"
            raise Stopped.by("plan-changed", summary, fix, *details)

    def _claim_strays(self, saved: SavedPlan, members: Collection[str]) -> None:
        """A server on the port of a member that is begun is that member, and is taken down with due care."""
        index = Index(saved.plan)
        for server in (each for each in index.of(SERVER) if each.label in members):
            self.observer.expect_ports(server.label, server.after.of_blocks("network", "port"))
        self.observer.read_ports(members)
        for stray in stray_servers(
            index, [port for each in members for port in self.observer.ports_of(each)]
        ):
            if not (member := self.observer.members[stray.address]).record.begun:
                raise Stopped(stray.refusal())
            self.observer.follow(stray.address, evolve(member.server, id=stray.server_id))

    def _delete_what_terraform_cannot(self, saved: SavedPlan, servers: Sequence[Server]) -> None:
        """It knows no stray. And a dead host detaches no volume: Nova can only forget the whole server."""
        actions = {each.label: each.action for each in Index(saved.plan).of(SERVER)}
        services = self.observer.services
        for server in (each for each in servers if each.live.existence == "exists"):
            if actions.get(server.address) == "create":
                services.waiter.note(
                    f"deleting server {server.id}, which is in no state file", server.address
                )
                services.settle(server)
                services.delete(server)
            elif server.live.host_state == "fenced" and actions.get(server.address, "keep") != "keep":
                services.delete(server)

    @contextmanager
    def _parts_kept(self, saved: SavedPlan, servers: Sequence[Server]) -> Iterator[None]:
        """Nova deletes the port and the boot volume that it made for a server, though the next needs them."""
        services, released = self.observer.services, []
        replaced = {each.label: each for each in Index(saved.plan).of(SERVER) if each.action == "replace"}
        try:
            for server in (each for each in servers if each.address in replaced):
                old, new = replaced[server.address].before, replaced[server.address].after
                nova, neutron = services.nova(server.region), services.neutron(server.region)
                for volume in filter((server.live.attached or {}).get, new.of_blocks("block_device", "uuid")):
                    services.waiter.retried(partial(nova.keep_volume, server.id, volume))
                adopted = set(new.of_blocks("network", "port")) - set(old.of_blocks("network", "port"))
                for port in self.observer.ports_of(server.address):
                    if port.id in adopted and port.server_id == server.id:
                        released.append((nova, neutron, port))
                        services.waiter.retried(partial(neutron.set_holder, port, held=False))
            yield
        except BaseException:
            for nova, neutron, port in released:
                if nova.find(port.server_id):
                    services.waiter.retried(partial(neutron.set_holder, port, held=True))
            raise

    def _failure(self, error: TerraformError, old: Sequence[Server]) -> Stopped:
        """Let Nova finish what it began. Terraform says only that a state is unexpected; Nova knows why.

        The provider gives up on a server that is slow to be deleted from ERROR, and takes one that is softly
        deleted for gone. Whatever failed the apply may fail these questions too.
        """
        failed, faults, may_pass = terraform_failed(error), [], False
        with suppress(Stopped), stopping_on_failure(unless=()):
            self._follow_state([server.address for server in old])
            new = [self.observer.members[server.address].server for server in old]
            settled = [self.observer.services.settle(server) for server in (*old, *new) if server.id]
            deleted = "to Delete" in error.said and "unexpected state 'ERROR'" in error.said
            may_pass = any(settled) or deleted or error.may_pass
            now = (self.observer.read_server(server.address) for server in old)
            faults = [not_active(server) for server in now if server.live.status == "ERROR"]
        resized = any(outage.harm == "resized" for server in old for outage in server.change.outages)
        if resized and not resize_was_refused(error) and not error.may_pass:
            failed = evolve(failed, details=(*failed.details, _RESIZE))
        return Stopped(failed, *faults, may_pass=may_pass)

    def _follow_state(self, addresses: Collection[str]) -> None:
        for server in self.planner.terraform.servers():
            if server.address in addresses:
                self.observer.follow(server.address, server)


def _targets(step: Step) -> list[str]:
    return list(dict.fromkeys(each for task in step for each in task.targets))


def resize_was_refused(error: TerraformError) -> bool:
    """Whether Nova gave a reason of its own, such as a quota or a smaller disk, before it sought a host."""
    return any("Error resizing" in line and "No valid host" not in line for line in error.lines)
