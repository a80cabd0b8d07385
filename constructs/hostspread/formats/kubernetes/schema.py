"""The parts of the Kubernetes API that say where replicas go, and what storage they have."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import Annotated, Literal

from attrs import field, frozen

from hostspread.files import Check, Node, at_least, between, camel_case, strict_converter
from hostspread.formats.records import LocatedRecord, OpenRecord, Record

MAX_CLAIMS = 32
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

Key = Annotated[str, Check(str.strip, "a label's key")]
Weight = Annotated[int, between(1, 100)]
Name = Annotated[
    str,
    Check(
        re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?").fullmatch,
        "a name of lower-case letters, digits, and inner '-' or '.'",
    ),
]

_QUANTITY = re.compile(r"\+?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})(?:[eE]([-+]?[0-9]{1,2})|(.?i?))")
_UNITS = (
    {"": Fraction(1), "m": Fraction(1, 1000)}
    | {unit: Fraction(1000**power) for power, unit in enumerate("kMGTPE", start=1)}
    | {f"{unit}i": Fraction(1024**power) for power, unit in enumerate("KMGTPE", start=1)}
)


@frozen
class Size:
    gib: Fraction


@frozen
class Amount:
    """A number of pods, or a percentage of them."""

    number: int
    is_percentage: bool

    def of(self, total: int) -> int:
        """Kubernetes rounds up, for `maxUnavailable` as for `minAvailable`."""
        return ceil(Fraction(self.number * total, 100)) if self.is_percentage else self.number


def _size(node: Node, _: type) -> Size:
    found = _QUANTITY.fullmatch(node.as_text())
    unit = found and (Fraction(10) ** int(found[2]) if found[2] else _UNITS.get(found[3]))
    if not (found and unit and 0 < (gib := Fraction(found[1]) * unit / 2**30) < 2**31):
        raise node.error(f"{node.shown} is not a volume's size", "write a quantity such as 500Mi, 10Gi or 1T")
    return Size(gib)


def _amount(node: Node, _: type) -> Amount:
    found = re.fullmatch(r"(0|[1-9][0-9]{0,8})(%?)", node.as_text())
    if not found or (found[2] and int(found[1]) > 100):
        raise node.error(f"{node.shown} is not a number of pods", "write a whole number, or 0% to 100%")
    return Amount(int(found[1]), bool(found[2]))


CONVERTER = strict_converter(lambda name: [camel_case(name)])
CONVERTER.register_structure_hook(Size, _size)
CONVERTER.register_structure_hook(Amount, _amount)


def read_labels(node: Node | None) -> dict[str, str]:
    """The API reads a label with nothing after its colon as empty text."""
    entries = node.as_mapping() if node else {}
    return {key: "" if item.value is None else item.as_text() for key, item in entries.items()}


class Requirement(LocatedRecord):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: frozenset[str] = frozenset()

    def __attrs_post_init__(self) -> None:
        if bool(self.values) == ("Exist" in self.operator):
            fix = "remove them" if self.values else "add them"
            raise self.origin.error(f"{self.operator} {'takes no' if self.values else 'needs'} values", fix)

    def admits(self, value: str | None) -> bool:
        """Whether a label's value, or its absence, passes."""
        if "Exist" in self.operator:
            return (value is not None) == (self.operator == "Exists")
        return (value in self.values) == (self.operator == "In")


class NodeRequirement(Requirement):
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]  # type: ignore[assignment]

    @property
    def compares_numbers(self) -> bool:
        return self.operator in ("Gt", "Lt")


class Selector(Record):
    """An empty one matches everything. Where one is left out, nothing is matched."""

    match_labels: Node | None = None
    match_expressions: tuple[Requirement, ...] = ()

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        return (*equal_to(self.match_labels), *self.match_expressions)


def equal_to(labels: Node | None) -> list[NodeRequirement]:
    """A plain mapping of labels, as the requirements that it is short for."""
    if labels is None:
        return []
    return [
        NodeRequirement(key=key, operator="In", values=frozenset([value]), origin=labels.at(key))
        for key, value in read_labels(labels).items()
    ]


class PodTerm(LocatedRecord):
    topology_key: Key
    label_selector: Selector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: Selector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class WeightedPodTerm(Record):
    weight: Weight
    pod_affinity_term: PodTerm


class PodAffinity(Record):
    required: tuple[PodTerm, ...] = field(default=(), metadata={"key": REQUIRED})
    preferred: tuple[WeightedPodTerm, ...] = field(default=(), metadata={"key": PREFERRED})


class NodeTerm(LocatedRecord):
    match_expressions: tuple[NodeRequirement, ...] = ()
    match_fields: tuple[NodeRequirement, ...] = ()


class NodeTerms(LocatedRecord):
    node_selector_terms: Annotated[tuple[NodeTerm, ...], Check(len, "at least one term")]


class WeightedNodeTerm(Record):
    weight: Weight
    preference: NodeTerm


class NodeAffinity(Record):
    required: NodeTerms | None = field(default=None, metadata={"key": REQUIRED})
    preferred: tuple[WeightedNodeTerm, ...] = field(default=(), metadata={"key": PREFERRED})


class Affinity(Record):
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()
    node_affinity: NodeAffinity = NodeAffinity()


class Spread(LocatedRecord):
    topology_key: Key
    max_skew: Annotated[int, at_least(1)]
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"] = "DoNotSchedule"
    label_selector: Selector | None = None
    min_domains: Annotated[int, at_least(1)] = 1
    match_label_keys: tuple[str, ...] = ()
    node_affinity_policy: Literal["Honor", "Ignore"] | None = None
    node_taints_policy: Literal["Honor", "Ignore"] | None = None


class Metadata(OpenRecord):
    name: Name
    namespace: str = ""


class Requests(Record):
    storage: Size


class Resources(Record):
    requests: Requests
    limits: Node | None = None


class ClaimSpec(OpenRecord):
    resources: Resources
    access_modes: tuple[str, ...] = ()
    storage_class_name: str = ""


class Claim(Record):
    metadata: Metadata
    spec: ClaimSpec
    api_version: str | None = None
    kind: str | None = None
    status: Node | None = None

    @property
    def storage_class(self) -> str:
        """Older charts give it in an annotation, which the API still prefers."""
        annotated = self.metadata.origin.text_at("annotations", "volume.beta.kubernetes.io/storage-class")
        return annotated or self.spec.storage_class_name


class PodSpec(Record):
    affinity: Affinity = Affinity()
    topology_spread_constraints: tuple[Spread, ...] = ()
    node_selector: Node | None = None
    others: Mapping[str, Node] = field(factory=dict)


class PodMetadata(Record):
    labels: Node | None = None
    others: Mapping[str, Node] = field(factory=dict)


class Template(Record):
    metadata: PodMetadata = PodMetadata()
    spec: PodSpec = PodSpec()


class Ordinals(Record):
    start: Annotated[int, between(0, 2**31 - 1)] = 0


class WorkloadSpec(OpenRecord):
    template: Template
    replicas: Annotated[int, at_least(0)] = 1
    ordinals: Ordinals = Ordinals()
    volume_claim_templates: Annotated[
        tuple[Claim, ...], Check(lambda claims: len(claims) <= MAX_CLAIMS, f"at most {MAX_CLAIMS} claims")
    ] = ()


class Manifest(LocatedRecord):
    api_version: str = ""
    kind: str = ""
    metadata: Metadata
    status: Node | None = None


class WorkloadManifest(Manifest):
    spec: WorkloadSpec


class BudgetSpec(LocatedRecord):
    selector: Selector | None = None
    min_available: Amount | None = None
    max_unavailable: Amount | None = None
    unhealthy_pod_eviction_policy: str | None = None


class Budget(Manifest):
    spec: BudgetSpec
