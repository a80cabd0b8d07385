"""Finds what each `valueFrom` means: another manifest, or an existing resource that a parameter names."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from attrs import frozen

from hostspread.files import Node
from hostspread.findings import InputError, suggest
from hostspread.formats.inputs import Inputs
from hostspread.formats.openmcf.fields import Link, snake_case
from hostspread.formats.openmcf.manifests import FORMER_KINDS, KINDS, Manifest

FOUND_BY_NAME: dict[str, Any] = {
    "OpenStackNetwork": "network",
    "OpenStackSubnet": "subnet",
    "OpenStackRouter": "router",
    "OpenStackNetworkPort": "port",
    "OpenStackSecurityGroup": "security group",
    "OpenStackImage": "image",
    "OpenStackServerGroup": "server group",
}
"""The kinds whose parameter may be a name as well as an id."""

_UNFIT = {"members", "all_fixed_ips", "all_security_group_ids", "values", "secret"}
_MOST_SUGGESTIONS = 20  # each compares a name with every manifest's


@frozen
class Made:
    """An attribute of a resource that one of the manifests makes."""

    manifest: Manifest
    attribute: str


@frozen
class Existing:
    """An attribute of a resource that a parameter gives by name or id."""

    kind: str
    text: str
    attribute: str


Source = str | Made | Existing


class References:
    """Resolves links among the manifests. A document that was refused does not count as missing."""

    def __init__(self, manifests: Sequence[Manifest], inputs: Inputs) -> None:
        self._inputs = inputs
        refused = set(inputs.documents) - {manifest.origin for manifest in manifests}
        self._broken = {document.text_at("metadata", "name") for document in refused}
        self._named: dict[tuple[str, str], dict[str, Manifest]] = defaultdict(dict)
        self._supplied: dict[str, tuple[str, str]] = {}
        self._wanted: dict[str, None] = {}
        self._missed = 0
        for manifest in manifests:
            first = self._named[manifest.kind, manifest.name].setdefault(manifest.metadata.env, manifest)
            if first is not manifest:
                summary = f"{manifest.title} is also defined at {first.origin.place}"
                name = manifest.origin.at("metadata", "name")
                inputs.problems.error(name, summary, "rename or remove one", rule="duplicate-manifest")

    def has_namesake(self, manifest: Manifest) -> bool:
        """Whether another environment has a manifest of this kind and name."""
        return len(self._named[manifest.kind, manifest.name]) > 1

    def manifest(self, kind: str, name: str, env: str, at: Node) -> Manifest | None:
        """A manifest with no `env` serves every environment, and a reference with none takes any."""
        by_env = self._named.get((FORMER_KINDS.get(kind, kind), name), {})
        if found := by_env.get(env) or by_env.get(""):
            return found
        if not env and len(by_env) > 1:
            summary = f"{kind}/{name} is defined for several environments: {', '.join(sorted(by_env))}"
            raise at.error(summary, "add env beside the name", rule="ambiguous-reference")
        return None if env else next(iter(by_env.values()), None)

    def source(self, link: Link, owner: Manifest) -> Source:
        if link.value is not None:
            return link.value
        kind = FORMER_KINDS.get(link.kind, link.kind)
        env = link.env or owner.metadata.env
        target = self.manifest(kind, link.name, env, link.origin)
        if target and (text := _written(target, link.path)):
            return text
        output = _output(link, kind)
        if target:
            return Made(target, target.spec.outputs()[output])
        return self._supplied_source(link, kind, output, env)

    def _supplied_source(self, link: Link, kind: str, output: str, env: str) -> Source:
        title = f"{kind}/{link.name}"
        exact = f"{title}.{output}"
        self._wanted[title] = None
        key = next((key for key in (exact, title, link.name) if key in self._inputs.parameters), None)
        if key is None:
            if link.name in self._broken:
                return ""
            raise self._missing(link, kind, output, env)
        text = self._parameter(key)
        attribute = KINDS[kind].outputs()[output] if kind in KINDS else ""
        by_name = key != exact and kind in FOUND_BY_NAME and attribute in ("id", "name")
        meaning = (title, "" if by_name else output)
        if (other := self._supplied.setdefault(key, meaning)) != meaning:
            summary = f"parameter {key} already stands for {'.'.join(filter(None, other))}"
            raise link.origin.error(summary, f"add -p {exact}=VALUE", rule="ambiguous-reference")
        if by_name:
            return Existing(kind, text, attribute)
        if key != exact and kind in FOUND_BY_NAME:
            summary = f"the {output} of {title} cannot be worked out from its name or id"
            raise link.origin.error(summary, f"add -p {exact}=VALUE", rule="missing-reference")
        return text

    def _parameter(self, key: str) -> str:
        node = self._inputs.parameter(key) or Node(None, f"parameter {key}")
        if not (text := node.as_text()):
            raise node.error("the value is empty", "give the existing resource")
        return text

    def _missing(self, link: Link, kind: str, output: str, env: str) -> InputError:
        title = f"{kind}/{link.name}"
        value = "NAME_OR_ID" if kind in FOUND_BY_NAME else output.upper()
        fix = f"add its file, or name an existing resource with -p {title}={value}"
        self._missed += 1
        if self._missed <= _MOST_SUGGESTIONS:
            names = [name for other, name in self._named if other == kind]
            titles = [f"{other}/{name}" for other, name in self._named if name == link.name]
            near = get_close_matches(link.name[:100], names, n=1, cutoff=0.8) or titles
            if near and link.name not in names:
                fix = f"did you mean {near[0]!r}? Otherwise {fix}"
        where = f" for env {env!r}" if (kind, link.name) in self._named else ""
        return link.origin.error(f"no manifest {title} was given{where}", fix, rule="missing-reference")

    def refuse_unused_parameters(self) -> None:
        if not self._broken:  # a refused manifest may be the one that needs them
            self._inputs.refuse_other_parameters(self._wanted | dict.fromkeys(self._supplied))


def _written(target: Manifest, path: str) -> str | None:
    """The text of a spec's field, which a reference may read as well as an output."""
    section, _, name = path.partition(".")
    value = getattr(target.spec, snake_case(name), None) if section == "spec" and name != "secret" else None
    text = value.value if isinstance(value, Link) else value
    return text if isinstance(text, str) and not name.startswith("_") else None


def _output(link: Link, kind: str) -> str:
    path = "status.outputs.name" if link.path == "metadata.name" else link.path
    output = snake_case(path.removeprefix("status.outputs.")) or link.default.output
    if kind not in KINDS:
        if kind.lower().startswith("openstack"):
            fix = suggest(kind[:100], KINDS)
            raise link.origin.error(f"{kind!r} is not a kind", fix, rule="unknown-kind")
        return output  # another provider's kind, which only a parameter can supply
    usable = [name for name in KINDS[kind].outputs() if name not in _UNFIT]
    if output not in usable:
        fix = suggest(f"status.outputs.{output[:100]}", (f"status.outputs.{name}" for name in usable))
        summary = f"{kind} has no {link.path or output!r} that this field can take"
        raise link.origin.error(summary, f"set fieldPath: {fix}", rule="unknown-output")
    return output
