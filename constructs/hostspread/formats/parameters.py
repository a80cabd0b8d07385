"""Parameters that the Deckhouse and Kubernetes formats both take."""

from collections.abc import Collection

from hostspread.formats.inputs import Inputs


def names(inputs: Inputs, parameter: str) -> tuple[str, ...] | None:
    """Comma-separated names or, from Python, a list of them."""
    if (node := inputs.parameter(parameter)) is None:
        return None
    given = node.as_list() if isinstance(node.value, list) else [node]
    found = dict.fromkeys(name.strip() for item in given for name in item.as_text().split(","))
    found.pop("", None)
    if not found or any(name.startswith("[") or name.endswith("]") for name in found):
        raise node.error("expected one or more names", f"write -p {parameter}=first,second")
    return tuple(found)


def storage_zones(inputs: Inputs, zones: Collection[str]) -> dict[str, str] | None:
    """Cinder's zone for each compute zone, from `az1=ssd1,az2=ssd2` or from one name for all."""
    given, node = names(inputs, "storageZones"), inputs.parameter("storageZones")
    if given is None or node is None:
        return None
    if len(given) == 1 and "=" not in given[0]:
        return dict.fromkeys(zones, given[0])
    pairs = {zone.strip(): storage.strip() for zone, _, storage in (pair.partition("=") for pair in given)}
    if missing := sorted(zone for zone in zones if not pairs.get(zone)):
        fix = f"write -p storageZones={missing[0]}=NAME,… with every zone, or give one name for all"
        raise node.error(f"there is no storage zone for {', '.join(missing)}", fix)
    return pairs
