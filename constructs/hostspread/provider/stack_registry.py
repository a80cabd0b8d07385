"""What the shim remembers about one stack."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar, cast

import jsii
from constructs import IValidation

from hostspread.findings import Finding, InputError, input_error

from .cdk import TerraformElement, TerraformResource, TerraformStack
from .engine import refuse_mixing
from .power_marks import power_marks

if TYPE_CHECKING:
    from .resource import Resource

Path = tuple[str, ...]
T = TypeVar("T")


class Ledger(TerraformElement):
    """A stack's addresses in use, its renamings, and the `moved` and `import` blocks that it emits.

    CDKTF's own `move_to` and `import_from` cannot address a member of a `for_each`.
    """

    def __init__(self, stack: TerraformStack) -> None:
        super().__init__(stack, "hostspread:ledger")
        self.stack = stack
        self.stack_name = stack.node.id
        self._stack_node = stack.node
        self.renamings: list[tuple[Path, Path]] = []
        self.paths: set[Path] = set()
        self.elements: set[object] = set()
        self.instances: dict[str, Resource] = {}
        """By the address of each instance."""
        self.id_owners: dict[str, str] = {}
        """The address behind each token or local that has been given out for an id."""
        self.image_names: dict[str, str] = {}
        """The name behind each token that has been given out for an image's id."""
        self.gated = True
        self.warnings: list[Finding] = []
        self._owners: dict[str, str] = {}
        self._shared: dict[Hashable, object] = {}
        self._blocks: dict[str, list[dict[str, str]]] = {"moved": [], "import": []}
        self.checks: dict[str, object] = {}
        self.node.add_validation(_NoCollisions(self))

    def history(self, path: Path) -> list[Path]:
        """Every path that the construct now at this one has had, oldest first."""
        paths = [path]
        for old, new in reversed(self.renamings):
            if paths[0][: len(new)] == new:
                paths.insert(0, old + paths[0][len(new) :])
        return paths

    def claim(self, address: str, owner: str) -> None:
        """Reserve an address. CDKTF would merge two resources that share one, and say nothing."""
        kind, _, label = address.partition(".")
        # The user's own resource may hold it. Asking costs a round trip to Node, so only resources ask.
        is_resource = kind not in ("data", "local", "output", "var")
        if is_resource and _address_of(self._stack_node.try_find_child(label)) == address:
            self._owners[address] = f"{self.stack_name}/{label}"
        if address in self._owners:
            raise input_error(
                owner,
                f"its Terraform address, {address}, is also that of {self._owners[address]}",
                "rename one of the two: addresses keep only letters, digits, '-' and '_', "
                "and an id that was moved away from stays taken",
                rule="id-collision",
            )
        self._owners[address] = owner

    def late_collisions(self) -> list[str]:
        """The user's own resources that took one of our addresses after we did."""
        theirs = (child for child in self._stack_node.children if child not in self.elements)
        return [
            f"{child.node.path} has the Terraform address {address} of {self._owners[address]}: rename one"
            for child in theirs
            if (address := _address_of(child)) in self._owners
        ]

    def is_claimed(self, address: str) -> bool:
        return address in self._owners

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """The stack's one object for this key, made on first use."""
        if key not in self._shared:
            self._shared[key] = make()
        return cast(T, self._shared[key])

    def move(self, addresses: Sequence[str]) -> None:
        """Bring an object to the last address from any of the others.

        Terraform allows one move to each address, so the moves form a chain.
        """
        self._blocks["moved"] += [{"from": old, "to": new} for old, new in pairwise(addresses)]

    def moves(self) -> dict[str, str]:
        return {block["from"]: block["to"] for block in self._blocks["moved"]}

    def import_to(self, address: str, id: str, *, for_each: str | None = None) -> None:
        self._blocks["import"].append(
            {"to": address, "id": id} | ({"for_each": for_each} if for_each else {})
        )

    def imports(self) -> dict[str, str]:
        """For each address with an `import` block, an expression for whether its resource still exists."""
        return {
            block["to"]: f"length({block['for_each'][2:-1]}) > 0" if "for_each" in block else "true"
            for block in self._blocks["import"]
        }

    def to_terraform(self) -> Any:
        own = {kind: blocks for kind, blocks in (self._blocks | {"check": self.checks}).items() if blocks}
        return own | power_marks(dict.fromkeys(self.instances.values()))


def _address_of(construct: object) -> str | None:
    if isinstance(construct, TerraformResource):
        return f"{construct.terraform_resource_type}.{construct.friendly_unique_id}"
    return None


@jsii.implements(IValidation)
class _NoCollisions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def validate(self) -> list[str]:
        try:
            refuse_mixing()
        except InputError as error:
            return [str(error)]
        return self._ledger.late_collisions()
