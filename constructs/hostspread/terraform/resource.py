"""One instance of a resource or data source, from a configuration, a plan or a state."""

from collections.abc import Collection, Mapping, Set
from typing import Any

from attrs import field, frozen

from hostspread.model.addresses import without_keys
from hostspread.model.server import Action
from hostspread.terraform.attributes import Attributes, Step


@frozen(kw_only=True, eq=False)
class Resource:
    address: str
    module: str = ""
    """The module instance, such as `module.db["east"]`; empty at the root."""
    type: str
    name: str
    index: Step | None = None
    managed: bool
    """False for a data source."""
    actions: tuple[str, ...]
    """Terraform's own words, such as `("no-op",)`, `("update",)` or `("delete", "create")`."""
    before: Attributes
    """Empty for a creation, as `after` is for a deletion."""
    after: Attributes
    provider: str = ""
    """The provider's alias, if it has one."""
    uses: Collection[str] = ()
    """The blocks that it refers to, as a configuration shows them or a state records them."""
    written: Set[str] | None = None
    """The arguments that the configuration sets. Only a plan, which shows the others too, fills this in."""
    reason: str = ""
    """Terraform's `action_reason`, such as `replace_because_tainted`."""
    previous_address: str = ""
    deposed: str = ""
    """Set on an old object that `create_before_destroy` left behind."""
    raw: Mapping[str, Any] = field(factory=dict)
    """A plan's `change` object, for `replace_paths`, `importing` and the marks."""

    @property
    def label(self) -> str:
        """An address that is unique in the plan."""
        return f"{self.address} (deposed {self.deposed})" if self.deposed else self.address

    @property
    def summary(self) -> str:
        """Its address and what the plan does to it, for a list of changes."""
        return f"{self.address}: {', '.join(self.actions)}"

    @property
    def block(self) -> str:
        return without_keys(self.address)

    @property
    def local_name(self) -> str:
        """What its own module calls its block."""
        return f"{'' if self.managed else 'data.'}{self.type}.{self.name}"

    @property
    def action(self) -> Action:
        if "create" not in self.actions:
            return "delete" if self.destroyed else "keep"
        if not self.destroyed:
            return "create"
        return "replace" if self.actions[0] == "delete" else "replace-creating-first"

    @property
    def destroyed(self) -> bool:
        """Whether it is deleted or replaced."""
        return "delete" in self.actions

    @property
    def pending(self) -> bool:
        return self.actions not in (("no-op",), ("read",))

    @property
    def latest(self) -> Attributes:
        """Its values after the apply, or its last if it is deleted or forgotten."""
        return self.after if self.after or not self.before else self.before

    def is_edited(self, key: str) -> bool:
        """Whether an update in place changes an argument. The provider does not tell null from empty."""
        if self.actions != ("update",):
            return False
        return self.is_unknown(key) or (self.before.get(key) or None) != (self.after.get(key) or None)

    def is_unknown(self, *path: Step) -> bool:
        """Whether a plan's value, or any part of it, is unknown until apply."""
        return _marked(self.after.marks, path)

    def is_sensitive(self, *path: Step) -> bool:
        """Whether the value, or any part of it, is sensitive before or after. Never print one that is."""
        before, after = self.raw.get("before_sensitive"), self.raw.get("after_sensitive")
        return _marked(before, path) or _marked(after, path)


def _marked(marks: object, path: tuple[Step, ...]) -> bool:
    """Marks mirror the value's shape, with `true` in place of whatever is marked."""
    if not marks or not isinstance(marks, dict | list):
        return marks is True
    inner = dict(enumerate(marks)) if isinstance(marks, list) else marks
    if path:
        return _marked(inner.get(path[0]), path[1:])
    return any(_marked(each, ()) for each in inner.values())
