"""One Terraform resource or data source, at an address that is ours to keep stable."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

from constructs import Construct

from . import bindings
from .block import Block
from .cdk import HAS_BINDINGS, Fn
from .other_stacks import note_stacks_read
from .site import Site, site_of
from .text import escape, quote
from .tokens import string_token

T = TypeVar("T")


class Resource(Block):
    """A typed resource of the OpenStack provider.

    Args:
        scope: The construct that it belongs to, whose ids lead its address.
        kind: The type without `openstack_`, such as `"networking_port_v2"`.
        arguments: The provider's arguments as plain values: a block is a dict, and `None` leaves one out.
            Text is escaped. A string token may stand for a value of any type but a block.
        part: Ends the address, to tell apart several resources of one kind in one scope.
        data: Whether this is a data source.
        depends_on: What must exist first, beyond what the arguments refer to.
        earlier: Addresses that it may have had in another shape. Renamings are followed unasked.
    """

    _is_typed = HAS_BINDINGS

    def __init__(
        self,
        scope: Construct,
        kind: str,
        arguments: Mapping[str, Any],
        *,
        part: str = "",
        data: bool = False,
        depends_on: Iterable["Resource"] = (),
        earlier: Sequence[str] = (),
    ) -> None:
        self.site = site = site_of(scope)
        ledger, labels = site.ledger, site.labels(part)
        addresses = [f"{'data.' if data else ''}{self._type(kind)}.{label}" for label in labels]
        stem = site.first_path[-1] if site.first_path else ""
        super().__init__(
            scope, kind, arguments, place=site.place, address=addresses[-1], first_label=labels[0], stem=stem
        )
        for address in addresses:
            ledger.claim(address, f"{site.place} ({part})" if part else site.place)
        if not data:
            ledger.move([*earlier, *addresses])

        self._references: dict[tuple[str | int, ...], str] = {}
        self.depend_on(*depends_on)
        note_stacks_read(site, arguments)
        ledger.resources[self.address] = ledger.instances[self.address] = self
        ledger.resources_of[scope].append(self)
        if ledger.has_provider or ledger.elements:
            ledger.tree.when_seen(self._build)
        else:
            self._build()  # only from a typed resource does CDKTF see that a stack lacks its provider

    @staticmethod
    def _type(kind: str) -> str:
        return f"openstack_{kind}"

    @property
    def element(self) -> bindings.Element:
        """Its typed resource, which is in the construct tree from now on."""
        return self._build()

    def _build(self) -> bindings.Element:
        if self.built is not None:
            return self.built
        if self._is_typed:
            module = bindings.module_of(self.kind, data=self.is_data)
            try:
                element = bindings.build(self.scope, self.address, module, self._escaped)
            except TypeError as error:
                fix = "pass a value of the type that is named"
                raise self.site.refusal(f"{self.address}: {error}", fix) from None
        else:
            kind = self._type(self.kind)
            element = bindings.build_plain(self.scope, self.address, kind, self._escaped, data=self.is_data)
        bindings.set_label(element, self.label)
        if self._references:
            _ = element.friendly_unique_id  # once read, the label that those tokens name cannot change
        for key, value in self._overrides.items():
            bindings.override(element, key, value)
        self.built, self.site.ledger.elements[element] = element, self
        return element

    def as_typed(self, _class: type[T]) -> T:
        """The element, as its class of the bindings."""
        self.is_exposed = True
        return cast(T, self.element)

    @property
    def id(self) -> str:
        return self.ref("id")

    def ref(self, *path: str | int) -> str:
        """A token for an attribute, such as `ref("network", 0, "mac")`. Asking twice gives equal strings."""
        if path not in self._references:
            if len(path) == 1 and str(path[0]).isidentifier():
                value = self._referent.interpolation_for_attribute(str(path[0]))
            else:
                value = Fn.lookup_nested(self._fqn, list(path))
            self._references[path] = string_token(value, reads=[self.site.ledger.stack])
            if path[-1] == "id":
                keys = "".join(f"[{quote(key)}]" for key in path[:-1])
                self.site.ledger.id_owners[self._references[path]] = self.address + keys
        return self._references[path]

    @cached_property
    def _referent(self) -> bindings.Element:
        if self.built is not None:
            return self.built
        return bindings.build_stand_in(self.scope, self._type(self.kind), self.label, data=self.is_data)

    @cached_property
    def _fqn(self) -> str:
        return self._referent.fqn

    def id_for(self, user: Site) -> str:
        """Its id, for a whole argument in any stack."""
        return self.raw("id") if user.ledger is self.site.ledger else self.id

    def update(self, key: str, value: Any) -> None:
        """Change an argument that was given."""
        note_stacks_read(self.site, {key: value})
        self._escaped[key] = escaped = escape(value)
        if self.built is not None:
            setattr(self.built, key, escaped)

    def depend_on(self, *others: "Resource") -> None:
        """Wait for resources that no argument refers to."""
        # CDKTF orders whole stacks, and `depends_on` cannot reach into another.
        near = (one for one in others if one.site.ledger is self.site.ledger and one is not self)
        self.dependencies |= dict.fromkeys(one.address for one in near)


class UntypedResource(Resource):
    """A resource that the bindings lack. Its `kind` is the whole type, such as `random_string`."""

    _is_typed = False

    @staticmethod
    def _type(kind: str) -> str:
        return kind
