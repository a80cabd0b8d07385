"""The `provider` block. Only its region is used, and no message quotes it: a key may be a mistyped secret."""

from attrs import evolve

from hostspread.files import Node, Problems
from hostspread.findings import suggest

from .schema import PLACEHOLDER

_REQUIRED = ("authURL", "domainName", "username", "password", "region")
_PROJECT = ("tenantName", "tenantID")
_KEYS = (*_REQUIRED, *_PROJECT, "caCert")
_INSTEAD = "Terraform takes credentials from the OS_* variables, or from the clouds.yaml entry of --os-cloud"


def read_region(document: Node, problems: Problems) -> Node | None:
    block = document.at("provider")
    if block is document or not isinstance(block.value, dict):
        summary = "Deckhouse would refuse this file: the provider block is left out"
        problems.warn(block, summary, f"none is needed here: {_INSTEAD}", rule="breaks-schema")
        return None
    for key, item in block.value.items():
        if key not in _KEYS:
            summary, place = "this line has an unknown key", evolve(block, line=item.line)
            problems.error(place, summary, suggest(key[:200], _KEYS), rule="unknown-key")
    projects = [key for key in _PROJECT if block.get(key)]
    if len(projects) > 1:
        problems.error(block.at("tenantID"), "tenantName and tenantID are both set", "keep one of the two")
    missing = [key for key in _REQUIRED if not block.get(key)] + ([] if projects else [" or ".join(_PROJECT)])
    if missing:
        summary = f"Deckhouse would refuse this file: the provider block lacks {', '.join(missing)}"
        problems.warn(block, summary, f"none is needed here: {_INSTEAD}", rule="breaks-schema")
    problems.add(block.finding("info", "the credentials are not converted", _INSTEAD, rule="not-converted"))
    region = block.text_at("region")
    return block.get("region") if region and not PLACEHOLDER.fullmatch(region) else None
