"""One Terraform resource or data source, at an address that is ours to keep stable."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from constructs import Construct

from . import bindings
from .block import Block
from .cdk import HAS_BINDINGS, Fn
from .naming import Site, site_of
from .other_stacks import note_stacks_read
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
        labels = site.labels(part)
        addresses = [f"{'data.' if data else ''}{self._type(kind)}.{label}" for label in labels]
        stem = site.first_path[-1] if site.first_path else ""
        super().__init__(scope, kind, arguments, address=addresses[-1], first_label=labels[0], stem=stem)
        for address in addresses:
            site.ledger.claim(address, f"{site.place} ({part})" if part else site.place)
        if not data:
            site.ledger.move([*earlier, *addresses])

        self._references: dict[tuple[str | int, ...], str] = {}
        self.depend_on(*depends_on)
        note_stacks_read(site, arguments)
        escaped = {key: escape(value) for key, value in arguments.items()}
        try:
            self.element = self._build(data, escaped)
        except TypeError as error:
            raise site.refusal(f"{self.address}: {error}", "pass a value of the type that is named") from None
        bindings.set_label(self.element, self.label)
        site.ledger.elements[self.element] = site.ledger.instances[self.address] = self

    @staticmethod
    def _type(kind: str) -> str:
        return f"openstack_{kind}"

    def _build(self, data: bool, arguments: Mapping[str, Any]) -> bindings.Element:
        if not self._is_typed:
            return bindings.build_plain(
                self.site.scope, self.address, self._type(self.kind), arguments, data=data
            )
        return bindings.build(
            self.site.scope, self.address, bindings.module_of(self.kind, data=data), arguments
        )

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
                value = self.element.interpolation_for_attribute(str(path[0]))
            else:
                value = Fn.lookup_nested(self.element.fqn, list(path))
            self._references[path] = string_token(value, reads=[self.site.ledger.stack])
            if path[-1] == "id":
                keys = "".join(f"[{quote(key)}]" for key in path[:-1])
                self.site.ledger.id_owners[self._references[path]] = self.address + keys
        return self._references[path]

    def id_for(self, user: Site) -> str:
        """Its id, for a whole argument in any stack."""
        return self.raw("id") if user.ledger is self.site.ledger else self.id

    def update(self, key: str, value: Any) -> None:
        """Change an argument that was given."""
        note_stacks_read(self.site, {key: value})
        if self._is_typed:
            setattr(self.element, key, escape(value))
        else:
            self.set(key, value)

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
