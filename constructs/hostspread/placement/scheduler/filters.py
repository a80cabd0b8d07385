"""Which hosts qualify for a server that comes first, and the trail of those left after each rule."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from attrs import define, evolve, field, frozen

from hostspread.model import extra_specs
from hostspread.model.catalog import Flavor, Image
from hostspread.model.inventory import DISK, RAM, VCPUS, ZONE_KEY, Aggregate, Host, Inventory
from hostspread.model.server import Server

EXTRA_SPECS_FILTER = "AggregateInstanceExtraSpecsFilter"
IMAGE_FILTER = "AggregateImagePropertiesIsolation"

UNITS = {VCPUS: "vCPUs", RAM: "MiB of RAM", DISK: "GiB of disk"}

_OLD_NAMES = {"architecture": "hw_architecture", "hypervisor_type": "img_hv_type", "vm_mode": "hw_vm_mode"}


@frozen(kw_only=True)
class Requirements:
    """All that the rules look at in a server. What is unknown is left out, and so constrains nothing."""

    flavor: Flavor | None
    image: Image | None
    zone: str | None
    host: str | None
    forced: bool
    boots_from_volume: bool

    @classmethod
    def of(cls, server: Server) -> "Requirements":
        spec = server.spec
        return cls(
            flavor=spec.flavor if isinstance(spec.flavor, Flavor) else None,
            image=spec.boot_image if isinstance(spec.boot_image, Image) else None,
            zone=spec.known_zone,
            host=spec.wanted_host if isinstance(spec.wanted_host, str) else None,
            forced=spec.forced,
            boots_from_volume=spec.boot_volume is not None,
        )

    @property
    def specs(self) -> Mapping[str, str]:
        return self.flavor.extra_specs if self.flavor else {}

    @property
    def properties(self) -> dict[str, str]:
        """As Nova keeps them: under today's names, with `os_type` in lower case, and without custom keys."""
        given = self.image.properties if self.image else {}
        named = {_OLD_NAMES.get(key, key): value for key, value in given.items()}
        known = ("hw_", "img_", "os_", "trait:")
        return {k: v.lower() if k == "os_type" else v for k, v in named.items() if k.startswith(known) and v}

    @property
    def demand(self) -> dict[str, int]:
        if self.flavor is None:
            return {}
        policy = self.properties.get("hw_cpu_policy")
        return extra_specs.demand(self.flavor, boots_from_volume=self.boots_from_volume, image_policy=policy)

    @property
    def required_traits(self) -> set[str]:
        return extra_specs.traits(self.specs, "required") | extra_specs.traits(self.properties, "required")


@define
class Candidates:
    hosts: list[Host]
    trail: list[str] = field(factory=list)

    @property
    def names(self) -> list[str]:
        return [host.name for host in self.hosts]

    def keep(self, in_common: str, hosts: Iterable[Host]) -> None:
        """Leave only the hosts that pass a rule, which goes in the trail if any host fails it."""
        before, self.hosts = len(self.hosts), list(hosts)
        if len(self.hosts) < before:
            self.trail.append(f"{len(self.hosts)} {in_common}")


class Cloud:
    """Hosts with what their aggregates give them."""

    def __init__(self, inventory: Inventory, managed: Sequence[Aggregate]) -> None:
        """Each managed aggregate takes the place of the one with its name, and so does its zone."""
        self.inventory, self.settings = inventory, inventory.settings
        names = {each.name for each in managed}
        self.aggregates = [each for each in inventory.aggregates if each.name not in names]
        self.aggregates += [each for each in managed if each.action != "delete"]
        self.aggregate_keys = {key for each in self.aggregates for key in each.metadata}
        replaced = [each for each in inventory.aggregates if each.name in names]
        rezoned = {host for each in replaced if ZONE_KEY in each.metadata for host in each.hosts}
        metadata: dict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        for aggregate in self.aggregates:
            for key, text in aggregate.metadata.items():
                values = frozenset(each.strip() for each in text.split(","))
                for name in aggregate.hosts:
                    metadata[name][key] = metadata[name].get(key, frozenset()) | values
        self.hosts: list[Host] = []
        for host in inventory.hosts or ():
            own_zone = None if host.name in rezoned else host.zone
            zone = own_zone or min(metadata[host.name].get(ZONE_KEY, ()), default=None)
            self.hosts.append(evolve(host, metadata=metadata[host.name], zone=zone))
        self.index = {host.name: index for index, host in enumerate(self.hosts)}
        self.zones = {host.zone for host in self.hosts}
        self.in_use = any(supply.used for host in self.hosts for supply in host.supplies.values())
        self.classes = {name for host in self.hosts for name in host.supplies}
        self.lists_standard_traits = any(not t.startswith("CUSTOM_") for h in self.hosts for t in h.traits)

    def demand(self, needs: Requirements) -> dict[str, int]:
        """Leaves out the classes that no host lists, as nothing is known of those."""
        return {name: amount for name, amount in needs.demand.items() if name in self.classes}

    def knows_trait(self, trait: str) -> bool:
        return self.lists_standard_traits or trait.startswith("CUSTOM_")

    def zones_of(self, name: str) -> list[str]:
        """A host has several if its aggregates disagree."""
        if name not in self.index:
            return []
        host = self.hosts[self.index[name]]
        return sorted({*host.metadata.get(ZONE_KEY, ()), *filter(None, [host.zone])})

    def allowed(self, needs: Requirements) -> Candidates:
        """The hosts that it may go to if they have room."""
        left, filters = Candidates(self.hosts), self.settings.filters
        if needs.host:
            left.keep(f"named {needs.host}", (host for host in left.hosts if host.name == needs.host))
        if (zone := needs.zone) and not needs.forced:
            # The default zone constrains nothing, unless an aggregate defines it or the filter is on.
            if zone == self.settings.default_zone and "AvailabilityZoneFilter" in filters:
                left.keep(f"in {zone}", (host for host in left.hosts if host.zone in (zone, None)))
            elif zone != self.settings.default_zone or zone in self.zones:
                left.keep(f"in {zone}", (host for host in left.hosts if host.zone == zone))
        left.keep("enabled and up", (host for host in left.hosts if host.enabled))
        for trait in filter(self.knows_trait, sorted(needs.required_traits)):
            left.keep(f"with trait {trait}", (host for host in left.hosts if trait in host.traits))
        if forbidden := extra_specs.traits(needs.specs, "forbidden"):
            without = (host for host in left.hosts if forbidden.isdisjoint(host.traits))
            left.keep(f"without {', '.join(sorted(forbidden))}", without)
        if self.settings.isolated_aggregates:
            closed: set[str] = set()
            for aggregate in self.aggregates:
                if not extra_specs.traits(aggregate.metadata, "required") <= needs.required_traits:
                    closed.update(aggregate.hosts)
            left.keep("outside isolated aggregates", (host for host in left.hosts if host.name not in closed))
        if needs.flavor and not needs.forced and EXTRA_SPECS_FILTER in filters:
            for key, wanted in extra_specs.for_aggregates(needs.flavor).items():
                offering = (host for host in left.hosts if _offers(host, key, wanted))
                left.keep(f"with {key}={wanted} for flavor {needs.flavor.name}", offering)
        if needs.image and not needs.forced and IMAGE_FILTER in filters:
            for key, value in needs.properties.items():
                accepting = (host for host in left.hosts if value in host.metadata.get(key, (value,)))
                left.keep(f"accepting {key}={value} of image {needs.image.name}", accepting)
        return left


def _offers(host: Host, key: str, wanted: str) -> bool:
    try:
        return any(extra_specs.matches(offered, wanted) for offered in host.metadata.get(key, ()))
    except ValueError:
        return True  # `limits` reports it
