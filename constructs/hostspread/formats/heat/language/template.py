"""One template file, with its version settled and its sections checked for shape."""

from collections.abc import Collection
from typing import Self

from attrs import frozen

from hostspread.files import Node, Problems
from hostspread.findings import suggest

VERSION_KEY = "heat_template_version"
NEWTON, OCATA, PIKE, WALLABY = "2016-10-14", "2017-02-24", "2017-09-01", "2021-04-16"
_RELEASES = {
    "newton": NEWTON,
    "ocata": OCATA,
    "pike": PIKE,
    "queens": "2018-03-02",
    "rocky": "2018-08-31",
    "wallaby": WALLABY,
}
_DATES = ("2013-05-23", "2014-10-16", "2015-04-30", "2015-10-15", "2016-04-08", *_RELEASES.values())
VERSIONS = _RELEASES | {date: date for date in _DATES}

_SECTIONS = (VERSION_KEY, "description", "parameter_groups", "parameters", "resources", "outputs")
_ENTRY_KEYS = {  # the first of each is required
    "parameters": ("type", "label", "description", "default", "hidden", "constraints", "immutable", "tags"),
    "resources": ("type", "properties", "metadata", "depends_on", "deletion_policy", "update_policy"),
    "outputs": ("value", "description"),
}
_ALSO = {"parameters": ("schema",), "resources": ("description",), "outputs": ()}
_SINCE_NEWTON = {"parameters": (), "resources": ("condition", "external_id"), "outputs": ("condition",)}


@frozen(kw_only=True, eq=False)
class Template:
    node: Node
    version: str
    """Always a date, so that versions compare as text."""
    parameters: dict[str, Node]
    conditions: dict[str, Node]
    resources: dict[str, Node]
    outputs: dict[str, Node]

    @classmethod
    def read(cls, node: Node) -> Self:
        version = _version(node)
        problems = Problems()
        with problems.gathered():
            check_keys(node, _SECTIONS, newer=("conditions",), version=version)
        sections: dict[str, dict[str, Node]] = {}
        for name in (*_ENTRY_KEYS, "conditions"):
            with problems.gathered():
                sections[name] = entries(node, name)
        for section, keys in _ENTRY_KEYS.items():
            for entry in sections.get(section, {}).values():
                with problems.gathered():
                    check_keys(entry, keys + _ALSO[section], newer=_SINCE_NEWTON[section], version=version)
                    if keys[0] not in entry.as_mapping():
                        raise entry.error(f"{keys[0]!r} is missing", "add it", rule="missing-key")
        problems.raise_errors()
        return cls(node=node, version=version, **sections)


def entries(node: Node, key: str) -> dict[str, Node]:
    """The mapping under a key, which may be missing or empty."""
    found = node.get(key)
    return found.as_mapping() if found and found.value else {}


def check_keys(
    node: Node, allowed: Collection[str], *, newer: Collection[str] = (), version: str = NEWTON
) -> None:
    """Refuse every key that is not allowed. The `newer` ones came with newton."""
    problems = Problems()
    for key, item in node.as_mapping().items():
        if key in newer and version < NEWTON:
            fix = f"set {VERSION_KEY} to newton or later"
            problems.error(item, f"{key!r} does not exist in version {version}", fix, rule="unknown-key")
        elif key not in allowed and key not in newer:
            fix = suggest(key[:200], [*allowed, *newer])
            problems.error(item, f"unknown key {key!r}", fix, rule="unknown-key")
    problems.raise_errors()


def _version(node: Node) -> str:
    if VERSION_KEY not in node.as_mapping():
        fix = "add it; templates in the CloudFormation format must be rewritten as HOT"
        raise node.error(f"{VERSION_KEY!r} is missing", fix, rule="missing-key")
    given = node.as_mapping()[VERSION_KEY]
    if (text := given.as_text()) not in VERSIONS:
        raise given.error(f"{given.shown} is not a version of Heat's language", suggest(text[:200], VERSIONS))
    return VERSIONS[text]
