"""Terraform's side of a roll: the action of each step, and the rest of the change."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from attrs import evolve, frozen

from hostspread.cloud.neutron import Neutron, Port
from hostspread.findings import Finding
from hostspread.impact.reading import read_disruption
from hostspread.model.live_server import LiveServer
from hostspread.model.server import Server
from hostspread.operations.roll.engine import Action, Engine, Step, power
from hostspread.operations.roll.planner import TRIES, Planner
from hostspread.operations.roll.security_rules import only_opens
from hostspread.operations.roll.stops import Stopped, not_active, stopping_on_failure, terraform_failed
from hostspread.operations.roll.strays import stray_attachments, stray_servers
from hostspread.operations.roll.surprises import surprises, unshown_changes
from hostspread.terraform.binary import SavedPlan, TerraformError
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import SERVER

_RESIZE = "a resize moves the server, so its zone needs another host with room that its group's policy allows"


@frozen(kw_only=True)
class Rollout:
    shown: Deployment
    planner: Planner
    engine: Engine
    replace: Collection[str]
    """The addresses of the servers to replace with no edit."""

    def add_rules(self, addresses: Sequence[str]) -> None:
        if addresses and only_opens((rules := self.planner.plan(addresses)).plan):
            self.engine.waiter.progress(
                "Adding the new security group rules, which a changed member may need"
            )
            self._require_shown(rules, ())
            self.planner.terraform.apply(rules)

    def prepare(self, step: Step) -> Action:
        """The plan is saved while the members still run, so that it does not start them again."""
        saved = self._plan(step, [each.address for each in step.servers if each.address in self.replace])
        self._require_shown(saved, step.servers)
        return partial(self._apply, step, saved)

    def finish(self) -> None:
        for tries_left in reversed(range(TRIES)):
            if (rest := self.planner.plan_as_written()).empty:
                return
            self._require_shown(rest, ())
            self.engine.waiter.progress("Applying the rest, which takes no server down")
            try:
                self.planner.terraform.apply(rest)
                break
            except TerraformError as error:
                # A creation whose reply was lost would be made twice.
                creates = any("create" in change.actions for change in rest.plan.resources)
                if creates or not (tries_left and error.may_pass):
                    raise
                self.planner.announce_retry(error)
        if not (rest := self.planner.plan_as_written()).empty:
            changes = [one.summary for one in rest.plan.resources if one.pending]
            summary = "everything was applied, yet the plan is still not empty"
            fix = f"run `{self.planner.terraform.program} plan` to see the argument that never settles"
            raise Stopped.by("plan-not-empty", summary, fix, *changes or ["only outputs change"])

    def _plan(self, step: Step, replace: Sequence[str]) -> SavedPlan:
        saved = self.planner.plan(step.targets, replace)
        if attached := stray_attachments(Index(saved.plan), self._live()) if _creates(saved) else {}:
            for address, id in attached.items():
                self.engine.waiter.note(f"{address}: recording what an interrupted apply attached")
                self.planner.terraform.adopt(address, id)
            return self.planner.plan(step.targets, replace)
        return saved

    def _require_shown(self, saved: SavedPlan, servers: Sequence[Server] | None) -> None:
        """With None, servers are not judged: a second try finds them in any state."""
        details = [] if servers is None else list(surprises(read_disruption(saved.plan), servers))
        if details := details or list(unshown_changes(saved.plan, self.shown)):
            summary = "the plan is no longer what was shown, so it was not applied"
            fix = "run the command again to see the steps as they are now"
            raise Stopped.by("plan-changed", summary, fix, *details)

    def _apply(self, step: Step, saved: SavedPlan) -> None:
        groups = [server.group_key for server in step.servers if server.group_key]
        for tries_left in reversed(range(TRIES)):
            try:
                self._remove_strays(step, saved)
                self._keep_volumes(saved)
                with self._ports_kept(saved):
                    self.planner.terraform.apply(saved, in_turn=len(set(groups)) < len(groups))
                return
            except TerraformError as error:
                if not (tries_left and self._may_succeed(step, error)):
                    raise Stopped(_explained(error, step), *self._faults(step)) from None
                self.planner.announce_retry(error)
            saved = self._plan_again(step)

    def _may_succeed(self, step: Step, error: TerraformError) -> bool:
        """Let Nova finish what it began. The provider gives up on a server that is slow to be deleted from
        ERROR, and takes one that is softly deleted for gone, though it keeps its ports and volumes.
        """
        roster, waiter = self.engine.roster, self.engine.waiter
        with suppress(Stopped), stopping_on_failure():
            known = [*step.servers, *self._in_state(step)]
            settled = [power.settle(roster.nova(s.region), s.id, waiter) for s in known if s.id]
            deleted = "to Delete" in error.said and "unexpected state 'ERROR'" in error.said
            return any(settled) or deleted or error.may_pass
        return False

    def _plan_again(self, step: Step) -> SavedPlan:
        """A server that the failed apply made or started may be running."""
        old = {server.id for server in step.servers}
        unchanged = (server.address for server in self._in_state(step) if server.id in old)
        saved = self._plan(step, [address for address in unchanged if address in self.replace])
        self._require_shown(saved, None)
        going = [server for server in read_disruption(saved.plan).servers if server.change.outages]
        if others := {server.address for server in going} - {server.address for server in step.servers}:
            self._require_shown(saved, [server for server in going if server.address not in others])
        self._shut_down(
            [each for each in going if all(outage.harm != "stopped" for outage in each.change.outages)]
        )
        return saved

    def _remove_strays(self, step: Step, saved: SavedPlan) -> None:
        """The first plan refused any that is not ours, so these are from this run or an earlier one."""
        if not any(server.action == "create" for server in Index(saved.plan).of(SERVER)):
            return
        regions = {server.address: server.region for server in step.servers}
        for stray in stray_servers(Index(saved.plan), self._ports()):
            nova, waiter = self.engine.roster.nova(regions[stray.address]), self.engine.waiter
            power.settle(nova, stray.server_id, waiter)
            self._shut_down(
                [Server(address=stray.address, id=stray.server_id, region=regions[stray.address])]
            )
            waiter.note(f"{stray.address}: deleting server {stray.server_id}, which is in no state file")
            power.delete(nova, stray.server_id, waiter)

    def _keep_volumes(self, saved: SavedPlan) -> None:
        """Nova deletes a boot volume that it made along with its server, though the next is to boot from
        it.
        """
        roster = self.engine.roster
        for each in (server for server in Index(saved.plan).of(SERVER) if server.action == "replace"):
            nova, id = roster.nova(each.before.known_text("region")), each.before.known_text("id")
            attached = (id in roster.live and roster.live[id].live.attached) or {}
            for volume in filter(attached.get, each.after.of_blocks("block_device", "uuid")):
                self.engine.waiter.retried(partial(nova.keep_volume, id, volume))

    @contextmanager
    def _ports_kept(self, saved: SavedPlan) -> Iterator[None]:
        """Keep Nova from deleting a port that it made, and that the server's replacement is to have."""
        roster, waiter = self.engine.roster, self.engine.waiter
        regions = {
            port: each.before.known_text("region")
            for each in Index(saved.plan).of(SERVER)
            if each.action == "replace"
            for port in each.after.of_blocks("network", "port")
            if port not in each.before.of_blocks("network", "port")
        }
        kept = [port for port in self._ports() if port.id in regions and port.server_id] if regions else []
        kept = [port for port in kept if port.server_id in {each.id for each in roster.servers.values()}]
        try:
            for port in kept:
                waiter.retried(partial(Neutron(roster.cloud, regions[port.id]).set_holder, port, held=False))
            yield
        except BaseException:
            for port in kept:
                if roster.nova(regions[port.id]).find(port.server_id):
                    waiter.retried(
                        partial(Neutron(roster.cloud, regions[port.id]).set_holder, port, held=True)
                    )
            raise

    def _faults(self, step: Step) -> Iterator[Finding]:
        """Terraform says only that a server is in an unexpected state. Nova knows why.

        Whatever failed the apply may fail these questions too, and must not hide Terraform's own words.
        """
        with suppress(Stopped), stopping_on_failure():
            for server in self._in_state(step):
                live = self.engine.roster.nova(server.region).find(server.id)
                if live and live.live.shown_status == "ERROR":
                    yield not_active(live, server.address)

    def _in_state(self, step: Step) -> list[Server]:
        addresses = {server.address for server in step.servers}
        return [server for server in self.planner.terraform.servers() if server.address in addresses]

    def _shut_down(self, servers: Sequence[Server]) -> None:
        power.shut_down(
            [evolve(each, live=LiveServer()) for each in servers], self.engine.roster, self.engine.waiter
        )

    def _ports(self) -> list[Port]:
        self.engine.marks.look()
        return [port for ports in self.engine.marks.ports.values() for port in ports]

    def _live(self) -> dict[str, Server]:
        self.engine.roster.look()
        return self.engine.roster.live


def _creates(saved: SavedPlan) -> bool:
    return any(change.action == "create" for change in saved.plan.resources)


def _explained(error: TerraformError, step: Step) -> Finding:
    failed = terraform_failed(error)
    resized = any(outage.harm == "resized" for server in step.servers for outage in server.change.outages)
    seeks_host = resized and not _resize_refused(error) and not error.may_pass
    return evolve(failed, details=(*failed.details, _RESIZE)) if seeks_host else failed


def _resize_refused(error: TerraformError) -> bool:
    """Whether Nova gave a reason of its own, such as a quota or a smaller disk, before it sought a host."""
    return any("Error resizing" in line and "No valid host" not in line for line in error.lines)
