"""Turns resolved links into the text of arguments, with look-ups where a name must become an id."""

from collections.abc import Mapping

from attrs import frozen
from constructs import Construct

from hostspread.formats.openmcf.fields import Link
from hostspread.formats.openmcf.manifests import Manifest
from hostspread.formats.openmcf.references import FOUND_BY_NAME, Existing, Made, Source
from hostspread.provider import Raw, Resource, expression, find_id, find_name


@frozen
class Attribute:
    """An attribute of a resource. `path` may lead into a list, and gives "" where that is empty."""

    resource: Resource
    path: str

    def raw(self) -> Raw:
        """For a whole argument in the same stack, at no cost in Node."""
        code = f"{self.resource.address}.{self.path}"
        return Raw(f'${{try({code}, "")}}' if "[" in code else f"${{{code}}}")

    def token(self) -> str:
        """For use anywhere, other stacks included."""
        name, bracket, rest = self.path.partition("[")
        token = self.resource.ref(name)
        return expression(f'try({token}{bracket}{rest}, "")') if bracket else token


@frozen
class Links:
    _scope: Construct
    _sources: Mapping[Link, Source]
    _resources: Mapping[Manifest, Resource]
    """Those made so far, which include all that the manifest in hand refers to."""

    def text(self, link: Link, manifest: Manifest) -> str:
        """What a link stands for, as an argument."""
        match self._sources[link]:
            case Made(target, path):
                return Attribute(self._resource_of(target, link), path).raw()
            case Existing(kind, text, attribute):
                find = find_id if attribute == "id" else find_name
                return find(self._scope, FOUND_BY_NAME[kind], text, region=manifest.spec.region or None)
            case text:
                return text

    def token(self, link: Link, manifest: Manifest) -> str:
        """The same, in the text that the construct hands out: hidden dependencies are matched by it."""
        if isinstance(source := self._sources[link], Made):
            return Attribute(self._resource_of(source.manifest, link), source.attribute).token()
        return self.text(link, manifest)

    def name(self, link: Link, manifest: Manifest) -> str:
        """The name of the network or security group that a link gives by name or id."""
        source, kind, region = self._sources[link], link.default.kind, manifest.spec.region or None
        if isinstance(source, Made):
            if source.manifest.kind == kind or source.attribute == "name":
                return self._resource_of(source.manifest, link).raw("name")
            text = self.token(link, manifest)
        else:
            text = source if isinstance(source, str) else source.text
        return find_name(self._scope, FOUND_BY_NAME[kind], text, region=region)

    def _resource_of(self, target: Manifest, link: Link) -> Resource:
        if target not in self._resources:
            summary = f"this needs {target.title}, which makes no resource"
            raise link.origin.error(summary, "see the message about that manifest", rule="missing-reference")
        return self._resources[target]
