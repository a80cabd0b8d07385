"""Compares a plan with the cloud before anything is proposed, and finds what would make a step fail."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from hostspread.findings import Finding, new_finding
from hostspread.impact.disruption import Disruption
from hostspread.impact.options import GuardOptions
from hostspread.impact.reading import read_disruption
from hostspread.impact.rules import other_harm
from hostspread.impact.statuses import with_statuses
from hostspread.impact.traffic_rules import emptied_with_servers
from hostspread.maintenance.core.verdicts import locked
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.plans.fit import fit
from hostspread.maintenance.plans.strays import namesakes, stray_servers
from hostspread.maintenance.services import Services
from hostspread.model.intent import Intent
from hostspread.model.pool import find_pools
from hostspread.model.server import Server
from hostspread.projects.stack_folder import StackFolder
from hostspread.terraform.binary import SavedPlan
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import SERVER, VOLUMES


@frozen
class Situation:
    saved: SavedPlan
    disruption: Disruption
    """What the plan does to the servers as they run now."""
    strays: Sequence[Finding]

    @classmethod
    def read(cls, saved: SavedPlan, services: Services) -> "Situation":
        services.waiter.awaits("Nova's list of servers")
        disruption, findings = read_disruption(saved.plan), list[Finding]()
        if any(server.change.action == "create" for server in disruption.servers):
            strays = stray_servers(Index(saved.plan), services.neutron("").ports(services.project_id))
            ours = {stray.address: stray for stray in strays if stray.ours}
            servers = [ours[s.address].as_member(s) if s.address in ours else s for s in disruption.servers]
            disruption = evolve(disruption, servers=tuple(servers))
            findings = [stray.refusal() for stray in strays if not stray.ours]
            findings = findings or list(namesakes(servers, services.nova("").servers()))
        return cls(saved, with_statuses(disruption, services.connection), findings)

    def brief(self, observer: Observer) -> None:
        """Tell it what only the plan knows. A port without a server still holds its member's record."""
        for server in Index(self.saved.plan).of(SERVER):
            if server.label in observer.members:
                observer.expect_ports(server.label, server.latest.of_blocks("network", "port"))
        observer.declares_balancers = bool(self.disruption.balancer_pools)

    def harm(
        self, options: GuardOptions, services: Services, restored: Collection[str] = ()
    ) -> Iterator[Finding]:
        """What is lost, or fails, however small the steps are. Terraform deletes no `restored` volume."""
        disruption = self.disruption
        yield from self.strays
        yield from other_harm(disruption, options, find_pools(disruption.servers, options.quorums))
        at_the_end = (each if each.change.deleted else each.applied() for each in disruption.servers)
        yield from emptied_with_servers(evolve(disruption, servers=tuple(at_the_end)), options)
        yield from fit(self.saved.plan, disruption, services)
        yield from self._snapshots(services, restored)
        harmed = [server for server in disruption.servers if server.change.outages]
        yield from (locked(server) for server in harmed if server.live.locked)
        changing = (each for each in disruption.servers if each.change.action != "keep" or not each.live.up)
        yield from stale_attachments([each for each in changing if not each.change.deleted], services)

    def gone_without_leaving(self, stack: StackFolder) -> Iterator[Finding]:
        """A member that was deleted by hand, and then taken out of the program, has no step."""
        index = Index(self.saved.plan)
        planned = {each.address for each in index.of(SERVER)}
        for gone in (each for each in index.vanished.values() if each.type == SERVER):
            server = Server(
                address=gone.address, intent=Intent.from_metadata(gone.before.known_mapping("metadata"))
            )
            if gone.address not in planned and (policy := stack.policy_of(server)) and policy.leave:
                summary = (
                    "this member's server is gone already, so the policy's leave command cannot run for it"
                )
                fix = "take the member out of its cluster yourself, and then waive this"
                yield new_finding("cannot-roll", summary, fix, gone.address)

    def _snapshots(self, services: Services, restored: Collection[str]) -> Iterator[Finding]:
        volumes = Index(self.saved.plan).of(*VOLUMES)
        doomed = [volume for volume in volumes if volume.destroyed and volume.address not in restored]
        regions = {volume.before.known_text("region") for volume in doomed}
        snapshots = [each for region in regions for each in services.cinder(region).snapshots()]
        for volume in doomed:
            if own := [each for each in snapshots if each.volume_id == volume.before.known_text("id")]:
                yield new_finding(
                    "volume-has-snapshots",
                    "the plan deletes a volume that has snapshots, which Cinder refuses",
                    f"run `openstack volume snapshot delete {' '.join(each.id for each in own)}`; "
                    "to keep their data, first make volumes or backups of them",
                    volume.address,
                    (f"snapshot {each.id} {each.name}".strip() for each in own),
                )


def stale_attachments(servers: Sequence[Server], services: Services) -> Iterator[Finding]:
    """Cinder's records that no server accounts for. Each keeps the next server from its volume."""
    owners = {
        volume: server
        for server in servers
        for volume in (*(server.live.attached or ()), *server.live.missing_volumes, *server.spec.attachments)
    }
    for region in {server.region for server in owners.values()}:
        records = [each for each in services.cinder(region).attachments() if each.volume_id in owners]
        copies = Counter((each.volume_id, each.server_id) for each in records)
        for record in records:
            owner = owners[record.volume_id]
            holder = owner if owner.id == record.server_id else services.nova(region).find(record.server_id)
            listed = holder and record.volume_id in (holder.live.attached or ())
            if not listed or (record.status != "attached" and copies[record.volume_id, record.server_id] > 1):
                yield new_finding(
                    "stale-attachment",
                    f"volume {record.volume_id} has a `{record.status}` attachment that no server uses",
                    f"run `openstack --os-volume-api-version 3.27 volume attachment delete {record.id}`; "
                    "if Cinder refuses, ask the operator to",
                    owner.address,
                    [f"it is for server {record.server_id}, and keeps any other from attaching the volume"],
                )
