"""One Terraform resource or data source, at an address that is ours to keep stable."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cdktf import Fn, TerraformDataSource, TerraformResource, Token
from constructs import Construct

from . import bindings
from .site import site_of
from .text import Raw, escape


class Resource:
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
        self.kind = kind
        labels = site.labels(part)
        self.label = labels[-1]
        addresses = [f"{'data.' if data else ''}{self._type(kind)}.{label}" for label in labels]
        self.address = addresses[-1]
        for address in addresses:
            site.ledger.claim(address, f"{site.place} ({part})" if part else site.place)
        if not data:
            site.ledger.move([*earlier, *addresses])

        self._references: dict[tuple[str | int, ...], str] = {}
        self._dependencies = dict.fromkeys(self._local(depends_on))
        escaped = {key: escape(value) for key, value in arguments.items()}
        try:
            self.element = self._build(data, escaped)
        except TypeError as error:
            raise site.refusal(f"{self.address}: {error}", "pass a value of the type that is named") from None
        self.element.override_logical_id(self.label)
        site.ledger.elements.add(self.element)
        if self._dependencies:
            self.element.depends_on = list(self._dependencies)

    @staticmethod
    def _type(kind: str) -> str:
        return f"openstack_{kind}"

    def _build(self, data: bool, arguments: Mapping[str, Any]) -> bindings.Element:
        module = bindings.module_of(self.kind, data=data)
        return bindings.build(self.site.scope, self.address, module, arguments)

    @property
    def id(self) -> str:
        return self.ref("id")

    def ref(self, *path: str | int) -> str:
        """A token for an attribute, such as `ref("network", 0, "mac")`. Asking twice gives equal strings."""
        if path not in self._references:
            if len(path) == 1 and str(path[0]).isidentifier():
                self._references[path] = self.element.get_string_attribute(str(path[0]))
            else:
                self._references[path] = Token.as_string(Fn.lookup_nested(self.element.fqn, list(path)))
        return self._references[path]

    def raw(self, attribute: str) -> Raw:
        """An attribute, for a whole argument in the same stack. It saves `ref`'s round trip to Node."""
        return Raw(f"${{{self.address}.{attribute}}}")

    def set(self, key: str, value: Any) -> None:
        """Set a meta-argument, such as `lifecycle`, or an argument that was left out."""
        self.element.add_override(key, escape(value))

    def update(self, key: str, value: Any) -> None:
        """Change an argument that was given."""
        setattr(self.element, key, escape(value))

    def depend_on(self, *others: "Resource") -> None:
        """Wait for resources that no argument refers to."""
        if added := [address for address in self._local(others) if address not in self._dependencies]:
            self._dependencies |= dict.fromkeys(added)
            # Reading it first keeps what the user has put on the typed resource.
            self.element.depends_on = [*(self.element.depends_on or ()), *added]

    def _local(self, others: Iterable["Resource"]) -> Iterable[str]:
        """CDKTF orders whole stacks, and `depends_on` cannot reach into another."""
        ledger = self.site.ledger
        return dict.fromkeys(one.address for one in others if one.site.ledger is ledger and one is not self)


class UntypedResource(Resource):
    """A resource that the bindings lack. Its `kind` is the whole type, such as `random_string`."""

    @staticmethod
    def _type(kind: str) -> str:
        return kind

    def _build(self, data: bool, arguments: Mapping[str, Any]) -> bindings.Element:
        untyped = TerraformDataSource if data else TerraformResource
        element = untyped(self.site.scope, self.address, terraform_resource_type=self.kind)
        for key, value in arguments.items():
            if value is not None:
                element.add_override(key, value)
        return element


def adopt(server: TerraformResource, *, id: str) -> None:
    """Take a running server under Terraform's care without replacing it.

    An import cannot read back how a server was booted, so Terraform would replace it to apply its server
    group, user data and disks. Those arguments are ignored while the server lives, and used if it is ever
    created again. Keep this call for as long as that server runs.

    Args:
        server: A `ComputeInstanceV2` of the generated bindings that describes the server.
        id: The server's id in Nova.
    """
    site = site_of(server)
    if (kind := server.terraform_resource_type) != "openstack_compute_instance_v2":
        raise site.refusal(f"only a server can be adopted, not {kind}", "use CDKTF's import_from for others")
    site.ledger.import_to(f"{kind}.{server.friendly_unique_id}", escape(id))
    unreadable = ["scheduler_hints", "user_data", "block_device", "config_drive", "network"]
    server.add_override("lifecycle.ignore_changes", unreadable)
