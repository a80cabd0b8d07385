"""Like servers, spread over zones."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from constructs import Construct

from hostspread.model.intent import Intent, Quorum, members_needed
from hostspread.model.notes import UpdatePolicy
from hostspread.model.zones import worst_loss
from hostspread.network.security_group import SecurityGroupLike
from hostspread.network.subnet import SubnetLike
from hostspread.network.virtual_ip import VirtualIP
from hostspread.provider import Named, checks, is_token

from .flavor import FlavorLike
from .image import ImageLike
from .key_pair import KeyPair
from .member import Member, PerMember
from .ports import Port
from .roster import Roster
from .server_group import ServerGroupLike
from .servers import Servers
from .update_policy import declare_policy
from .user_data import UserData
from .volumes import Volume


class ServerPool(Servers):
    """Named servers, spread over zones, that can grow and shrink without touching each other.

    It takes `Instance`'s arguments, and those below. `flavor`, `image`, `server_group`, `user_data`,
    `metadata`, `tags`, `key_pair`, `address` and `floating_ip` may each be a function that takes a `Member`
    and gives that member's value.

    Args:
        count: How many members it has. They are called `<id>-0`, `<id>-1` and so on.
        zones: Member `n` goes to the `n`th of these in alphabetical order, round and round. Changing the set
            moves members, so use `member_zones` to add one. Left out, Nova chooses, and does not spread.
        member_zones: The zone of particular members, by name, in place of their turn in `zones`.
        quorum: How many members must stay up: `"majority"` (or `True`), a number, or another pool of the
            stack, to count towards that one's. Left out, one. Every command holds the pool to it.
        update_policy: How `roll` tests and changes its members. Left out, they go one at a time, and only a
            load balancer's monitor or a flag can test them. With another pool's quorum, it has that one's.
        founders: Names of the members that `Member.founders` lists, for user data such as etcd's. Each keeps
            its port for as long as it is named here, so the list holds even after one retires.
        retired: Names never to use again. `count` is still met, with later numbers.
        first_number: The number of the first member.
        name: What its servers' names start with. Left out, the stack's name and the ids.
        member_names: Whole names in the cloud, as `{"db-0": "ada"}` or as a function of the member. They
            change in place. The program still calls that member `db-0`.
        separate_resources: Give each member its own `resource`, as a group or a volume does anyway. Left
            out, a plain pool has one for all, which is faster. Switching replaces no server.

    Attributes:
        members: Each `Member` by name, in order.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        subnet: SubnetLike,
        flavor: PerMember[FlavorLike],
        image: PerMember[ImageLike],
        count: int,
        zones: Sequence[str] | None = None,
        member_zones: Mapping[str, str] | None = None,
        server_group: PerMember[ServerGroupLike | None] = None,
        quorum: "bool | int | Literal['majority'] | ServerPool" = False,
        update_policy: UpdatePolicy | None = None,
        founders: Sequence[str] = (),
        retired: Sequence[str] = (),
        first_number: int = 0,
        key_pair: PerMember[KeyPair | str | None] = None,
        user_data: PerMember[UserData | None] = None,
        metadata: PerMember[Mapping[str, str] | None] = None,
        tags: PerMember[Sequence[str]] = (),
        config_drive: bool = False,
        address: PerMember[str | None] = None,
        allowed_address_pairs: Sequence[str] = (),
        virtual_ips: Sequence[VirtualIP] = (),
        secured: bool = True,
        extra_ports: Mapping[str, Port] | None = None,
        floating_ip: PerMember[bool | str | Sequence[str]] = False,
        security_groups: Sequence[SecurityGroupLike] = (),
        restrict_egress: bool = False,
        root_volume: Volume | None = None,
        data_volumes: Mapping[str, Volume] | None = None,
        name: str | None = None,
        member_names: Mapping[str, str] | Callable[[Member], str] | None = None,
        separate_resources: bool = False,
    ) -> None:
        super().__init__(scope, id, locals(), single=False)
        roster = Roster(
            self._parts,
            server_name=self._name,
            zones=zones or (),
            member_zones=member_zones,
            member_names=member_names,
            first=first_number,
        )
        members = roster.members(count, retired)
        self.members: Mapping[str, Member] = Named(self._site, "member", {one.name: one for one in members})
        self._parts.founders = tuple(roster.named("founders", founders))
        self._intent: Intent = self._intent_for(quorum)
        absent = [founder for founder in self._parts.founders if founder.name not in self.members]
        separate = checks.flag(self._site, "separate_resources", separate_resources)
        self._declare(members, intent=self._intent.to_metadata(), absent=absent, separate=separate)
        if update_policy is not None:
            names = [*self._site.labels(), *(one.server_name for one in members)]
            only = [name for name in names if not is_token(name)] if isinstance(quorum, ServerPool) else []
            declare_policy(self._site, self._intent.pool, update_policy, only)
        if quorum is True or quorum == "majority":
            self._warn_of_zone_loss()

    def _intent_for(self, quorum: "bool | int | str | ServerPool") -> Intent:
        site = self._site
        if isinstance(quorum, ServerPool):
            if quorum._site.ledger is not site.ledger:
                raise site.refusal(
                    f"quorum is that of {quorum._site.place}, which is in another stack",
                    "put both pools in one stack: a plan sees only its own, so it could not keep the quorum",
                )
            return quorum._intent
        pool = checks.text(site, "its path", "/".join(site.first_path))
        return Intent(stack=site.ledger.stack_name, pool=pool, quorum=self._checked(quorum))

    def _checked(self, quorum: bool | int | str) -> Quorum:
        site, size = self._site, len(self.members)
        if isinstance(quorum, bool):
            return "majority" if quorum else 1
        if isinstance(quorum, str):
            checks.choice(site, "quorum", quorum, ["majority"])
            return "majority"
        if checks.whole(site, "quorum", quorum, least=0) > size > 0:
            raise site.refusal(f"quorum is {quorum}, but count is {size}", "lower one or raise the other")
        return quorum

    def _warn_of_zone_loss(self) -> None:
        zones = [member.zone for member in self.members.values() if member.zone]
        if len(zones) < max(len(self.members), 2):
            return
        needed, (worst, left) = members_needed(self._intent.quorum, len(zones)), worst_loss(zones)
        if left < needed:
            split = " + ".join(f"{size} in {zone}" for zone, size in sorted(Counter(zones).items()))
            self._site.warn(
                "quorum-lost-with-zone",
                f"{len(zones)} members ({split}) have a quorum of {needed}, and losing {worst} leaves {left}",
                "spread an odd number of members over three or more zones: no split over two is safe",
            )
