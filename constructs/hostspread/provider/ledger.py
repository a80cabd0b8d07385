"""What the shim remembers about one stack."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar, cast

from attrs import frozen

from hostspread.findings import Finding, InputError, input_error

from .block import Block
from .cdk import TerraformResource, TerraformStack
from .text import NULL, escape
from .tree import children_of, tree_of

Path = tuple[str, ...]
T = TypeVar("T")


@frozen(kw_only=True)
class Output:
    value: object
    """It is read at synthesis, so a list may still grow."""
    listed_under: Sequence[str]
    """The path by which `cdktf` prints it."""
    description: str | None = None
    sensitive: bool = False

    def as_json(self) -> dict[str, Any]:
        settings = {"description": self.description, "sensitive": self.sensitive}
        return {"value": escape(_with_nulls(self.value))} | {key: one for key, one in settings.items() if one}


class Ledger:
    """A stack's addresses in use, its renamings, and what `Handover` emits for it. It stays in Python."""

    def __init__(self, stack: TerraformStack) -> None:
        LEDGERS[stack] = self
        self.stack = stack
        self.stack_name = stack.node.id
        self.tree = tree_of(stack.node)
        self.renamings: list[tuple[Path, Path]] = []
        self.paths: set[Path] = set()
        self.resources: dict[str, Block] = {}
        """By address."""
        self.resources_of: dict[object, list[Block]] = defaultdict(list)
        """By the construct that they belong to."""
        self.elements: dict[object, Block] = {}
        """By the typed resource, for those that have one yet."""
        self.instances: dict[str, Block] = {}
        """By the address of each instance."""
        self.id_owners: dict[str, str] = {}
        """The address behind each token or local that has been given out for an id."""
        self.image_names: dict[str, str] = {}
        """The name behind each token that has been given out for an image's id."""
        self.is_retained: dict[str, bool] = {}
        """For the address of each resource of a Heat template, whether it must outlast its definition."""
        self.gated = True
        self.has_provider = False
        """Whether it is known to."""
        self.warnings: list[Finding] = []
        self._owners: dict[str, str] = {}
        self._shared: dict[Hashable, object] = {}
        self.blocks: dict[str, list[dict[str, str]]] = {"moved": [], "import": []}
        self.checks: dict[str, object] = {}
        self.locals: dict[str, object] = {}
        self.notes: dict[str, Any] = {}
        """The fields of `Notes`, as plain data."""
        self.outputs: dict[str, Output] = {}
        self.offered_outputs: dict[str, Output] = {}
        """These give way to any other output of the same name."""
        self._earlier_stacks: set[TerraformStack] = set()

    def history(self, path: Path) -> list[Path]:
        """Every path that the construct now at this one has had, oldest first."""
        paths = [path]
        for old, new in reversed(self.renamings):
            if paths[0][: len(new)] == new:
                paths.insert(0, old + paths[0][len(new) :])
        return paths

    def claim(self, address: str, owner: str) -> None:
        """Reserve an address. CDKTF would merge two resources that share one, and say nothing."""
        if address in self._owners:
            raise self._collision(address, owner)
        self._owners[address] = owner

    def refuse_collisions(self) -> None:
        """The user's own resources may hold one of our addresses too."""
        for child in children_of(self.stack):
            if child not in self.elements and isinstance(child, TerraformResource):
                address = f"{child.terraform_resource_type}.{child.friendly_unique_id}"
                if address in self._owners:
                    raise self._collision(address, child.node.path)

    def _collision(self, address: str, owner: str) -> InputError:
        return input_error(
            owner,
            f"its Terraform address, {address}, is also that of {self._owners[address]}",
            "rename one of the two: addresses keep only letters, digits, '-' and '_', "
            "and an id that was moved away from stays taken",
            rule="id-collision",
        )

    def come_after(self, other: TerraformStack, place: str) -> None:
        """Make this stack depend on another."""
        if other in self._earlier_stacks:
            return
        if other.depends_on(self.stack):
            own, its = self.stack_name, other.node.id
            raise input_error(
                place,
                f"it needs the stack {its}, which already needs the stack {own}",
                f"move it to {its}. If only a security rule made {its} need {own}, call "
                f"add_dependency on the stack {own} first: the rule then goes there",
                rule="cycle",
            )
        self.stack.add_dependency(other)
        self._earlier_stacks.add(other)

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
        self.blocks["moved"] += [{"from": old, "to": new} for old, new in pairwise(addresses)]

    def moves(self) -> dict[str, str]:
        return {block["from"]: block["to"] for block in self.blocks["moved"]}

    def import_to(self, address: str, id: str, *, for_each: str | None = None) -> None:
        self.blocks["import"].append({"to": address, "id": id} | ({"for_each": for_each} if for_each else {}))

    def imports(self) -> dict[str, str]:
        """For each address with an `import` block, an expression for whether its resource still exists."""
        return {
            block["to"]: f"length({block['for_each'][2:-1]}) > 0" if "for_each" in block else "true"
            for block in self.blocks["import"]
        }


LEDGERS: dict[TerraformStack, Ledger] = {}


def _with_nulls(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_nulls(item) for item in value]
    return NULL if value is None else value
