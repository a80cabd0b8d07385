"""The parameters: what a server needs and a manifest does not say."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from attrs import field, frozen

from hostspread.files import Node, at_least, structure
from hostspread.findings import input_error
from hostspread.formats.inputs import Inputs

from .rules import TOPOLOGY_KEYS, Domain
from .schema import read_labels
from .workloads import Workload

_REQUIRED = ("flavor", "image", "network")
_OWN = (*_REQUIRED, "keyPair", "securityGroups", "rootDiskSize")
"""Each may also be given for one workload, as `WORKLOAD.NAME`."""
_SHARED = ("zones", "storageZones", "namespace")
_STORAGE_CLASS = "storageClass."


@frozen(kw_only=True)
class Settings:
    namespace: str = "default"
    zones: Sequence[str] | None = None
    keys: Mapping[str, Domain] = field(factory=TOPOLOGY_KEYS.copy)
    volume_types: Mapping[str, str] = field(factory=dict)


@frozen(kw_only=True)
class Machine:
    """What one workload's servers are. From Python, a construct may stand for a name."""

    flavor: Any
    image: Any
    network: Any
    key_pair: Any
    security_groups: Sequence[Any]
    root_disk_gb: int | None


def read_settings(inputs: Inputs) -> Settings:
    with inputs.problems.gathered():
        texts = {name: value for name, value in inputs.parameters.items() if isinstance(value, str)}
        declared: dict[str, Domain] = {
            name: "zone" if value == "zone" else "host"
            for name, value in texts.items()
            if value in ("zone", "host") and name not in (*_OWN, *_SHARED)
        }
        return Settings(
            namespace=texts.get("namespace") or Settings().namespace,
            zones=inputs.names("zones"),
            keys=TOPOLOGY_KEYS | declared,
            volume_types={
                name.removeprefix(_STORAGE_CLASS): _value(inputs, name)
                for name in inputs.parameters
                if name.startswith(_STORAGE_CLASS)
            },
        )
    return Settings()


def check_parameters(inputs: Inputs, settings: Settings, workloads: Sequence[Workload]) -> None:
    """Refuse a parameter that nothing would use, as it is most likely misspelt."""
    classes = (claim.storage_class for one in workloads for claim in one.spec.volume_claim_templates)
    used = {key for one in workloads for key in _label_keys(one.spec.origin.at("template", "spec"))}
    allowed = dict.fromkeys((*_REQUIRED, *_SHARED, *_OWN))
    allowed |= dict.fromkeys(_STORAGE_CLASS + name for name in classes if name)
    allowed |= dict.fromkeys(f"{workload.name}.{name}" for workload in workloads for name in _OWN)
    for name in inputs.parameters.keys() - allowed.keys():
        place = Node(None, f"parameter {name}")
        if name in used and name not in settings.keys:
            inputs.problems.error(place, f"{name!r} is a node label", f"write {name}=zone or {name}=host")
        elif name in settings.keys and name not in used:
            summary = f"no rule uses the key {name!r}"
            inputs.problems.warn(place, summary, "check its spelling, or drop it", rule="no-effect")
        if name in used or name in settings.keys:
            allowed[name] = None
    inputs.refuse_other_parameters(allowed)


def machine_of(inputs: Inputs, workload: Workload) -> Machine:
    def chosen(name: str) -> str:
        return own if (own := f"{workload.name}.{name}") in inputs.parameters else name

    if missing := [name for name in _REQUIRED if inputs.parameters.get(chosen(name)) is None]:
        summary = f"a manifest does not say which {' or '.join(missing)} its servers have"
        fix = "give " + " ".join(f"-p {name}=NAME" for name in missing)
        raise input_error(workload.origin.file, summary, fix, rule="missing-parameter")
    size, groups = inputs.parameter(chosen("rootDiskSize")), inputs.parameters.get(chosen("securityGroups"))
    gigabytes: Any = Annotated[int, at_least(1)]
    return Machine(
        flavor=_value(inputs, chosen("flavor")),
        image=_value(inputs, chosen("image")),
        network=_value(inputs, chosen("network")),
        key_pair=_value(inputs, chosen("keyPair")),
        security_groups=groups if isinstance(groups, list) else inputs.names(chosen("securityGroups")) or (),
        root_disk_gb=structure(size, gigabytes) if size else None,
    )


def _value(inputs: Inputs, name: str) -> Any:
    if (value := inputs.parameters.get(name)) == "":
        raise input_error(f"parameter {name}", "it is empty", "give a name or an id", rule="bad-value")
    return value


def _label_keys(pod: Node) -> set[str]:
    """The keys that a pod's rules mention."""
    rules = filter(None, (pod.get("affinity"), pod.get("topologySpreadConstraints")))
    keys = (node.text_at(key) for rule in rules for node in rule.walk() for key in ("key", "topologyKey"))
    return {*filter(None, keys), *read_labels(pod.get("nodeSelector"))}
