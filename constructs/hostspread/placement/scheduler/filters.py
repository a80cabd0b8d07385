"""Which hosts qualify for a server that comes first, and the trail of those left after each rule."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from attrs import evolve, frozen

from hostspread.model import extra_specs
from hostspread.model.catalog import Flavor, Image
from hostspread.model.inventory import DISK, RAM, VCPUS, ZONE_KEY, Aggregate, Host, Settings
from hostspread.model.server import Server

EXTRA_SPECS_FILTER = "AggregateInstanceExtraSpecsFilter"
IMAGE_FILTER = "AggregateImagePropertiesIsolation"

UNITS = {VCPUS: "vCPUs", RAM: "MiB of RAM", DISK: "GiB of disk"}

_OLD_NAMES = {"architecture": "hw_architecture", "hypervisor_type": "img_hv_type", "vm_mode": "hw_vm_mode"}

Rule = tuple[str, Callable[[Host], bool]]
"""What the hosts that pass have in common, and the test."""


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
        return cls(
            flavor=server.spec.flavor if isinstance(server.spec.flavor, Flavor) else None,
            image=server.spec.boot_image if isinstance(server.spec.boot_image, Image) else None,
            zone=server.spec.known_zone,
            host=server.spec.wanted_host if isinstance(server.spec.wanted_host, str) else None,
            forced=server.spec.forced,
            boots_from_volume=server.spec.boot_volume is not None,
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


class Cloud:
    """Hosts with what their aggregates give them."""

    def __init__(self, hosts: Iterable[Host], aggregates: Sequence[Aggregate], settings: Settings) -> None:
        metadata: dict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        for aggregate in aggregates:
            for key, text in aggregate.metadata.items():
                values = frozenset(each.strip() for each in text.split(","))
                for name in aggregate.hosts:
                    metadata[name][key] = metadata[name].get(key, frozenset()) | values
        self.hosts = [
            evolve(host, metadata=metadata[host.name], zone=host.zone or min(zones, default=None))
            for host in hosts
            for zones in [metadata[host.name].get(ZONE_KEY, ())]
        ]
        self.aggregates, self.settings = aggregates, settings
        self.zones = {host.zone for host in self.hosts}
        self.in_use = any(supply.used for host in self.hosts for supply in host.supplies.values())
        self.classes = {name for host in self.hosts for name in host.supplies}
        self.lists_standard_traits = any(not t.startswith("CUSTOM_") for h in self.hosts for t in h.traits)

    def demand(self, needs: Requirements) -> dict[str, int]:
        """Leaves out the classes that no host lists, as nothing is known of those."""
        return {name: amount for name, amount in needs.demand.items() if name in self.classes}

    def knows_trait(self, trait: str) -> bool:
        return self.lists_standard_traits or trait.startswith("CUSTOM_")

    def allowed(self, needs: Requirements) -> tuple[list[int], list[str]]:
        """The hosts that it may go to if they have room, by index, and the trail."""
        return self.narrow(range(len(self.hosts)), self._rules(needs))

    def narrow(self, hosts: Iterable[int], rules: Iterable[Rule]) -> tuple[list[int], list[str]]:
        left, trail = list(hosts), []
        for common, passes in rules:
            before, left = len(left), [index for index in left if passes(self.hosts[index])]
            if len(left) < before:
                trail.append(f"{len(left)} {common}")
        return left, trail

    def _rules(self, needs: Requirements) -> Iterator[Rule]:
        if needs.host:
            yield f"named {needs.host}", lambda host: host.name == needs.host
        # Asking for the default zone constrains nothing, unless an aggregate defines it or the filter is on.
        default = self.settings.default_zone if "AvailabilityZoneFilter" in self.settings.filters else None
        if needs.zone and not needs.forced:
            if needs.zone == default:
                yield f"in {needs.zone}", lambda host: host.zone in (default, None)
            elif needs.zone in self.zones or needs.zone != self.settings.default_zone:
                yield f"in {needs.zone}", lambda host: host.zone == needs.zone
        yield "enabled and up", lambda host: host.enabled
        yield from map(_trait_rule, filter(self.knows_trait, sorted(needs.required_traits)))
        if forbidden := extra_specs.traits(needs.specs, "forbidden"):
            yield f"without {', '.join(sorted(forbidden))}", lambda host: forbidden.isdisjoint(host.traits)
        if self.settings.isolated_aggregates:
            closed = {
                name
                for aggregate in self.aggregates
                if not extra_specs.traits(aggregate.metadata, "required") <= needs.required_traits
                for name in aggregate.hosts
            }
            yield "outside isolated aggregates", lambda host: host.name not in closed
        if needs.flavor and not needs.forced and EXTRA_SPECS_FILTER in self.settings.filters:
            for key, wanted in extra_specs.for_aggregates(needs.flavor).items():
                yield f"with {key}={wanted} for flavor {needs.flavor.name}", _spec_test(key, wanted)
        if needs.image and not needs.forced and IMAGE_FILTER in self.settings.filters:
            for key, value in needs.properties.items():
                yield f"accepting {key}={value} of image {needs.image.name}", _property_test(key, value)


def size_rules(demand: Mapping[str, int], free: Callable[[Host, str], int]) -> Iterator[Rule]:
    for name, amount in demand.items():
        yield from _size_rules(name, amount, free)


def _size_rules(name: str, amount: int, free: Callable[[Host, str], int]) -> Iterator[Rule]:
    wanted = f"{amount} {UNITS.get(name, name)}"
    yield (
        f"allowing one server {wanted}",
        lambda host: name in host.supplies and host.supplies[name].allows(amount),
    )
    yield f"with {wanted} free", lambda host: free(host, name) >= amount


def _trait_rule(trait: str) -> Rule:
    return f"with trait {trait}", lambda host: trait in host.traits


def _spec_test(key: str, wanted: str) -> Callable[[Host], bool]:
    def passes(host: Host) -> bool:
        try:
            return any(extra_specs.matches(offered, wanted) for offered in host.metadata.get(key, ()))
        except ValueError:
            return True  # `limits` reports it

    return passes


def _property_test(key: str, value: str) -> Callable[[Host], bool]:
    return lambda host: value in host.metadata.get(key, (value,))
