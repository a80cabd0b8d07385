"""The base of hostspread's constructs, and the way to rename them."""

from collections.abc import Mapping
from typing import Any, TypeVar

import jsii
from attrs import AttrsInstance, fields_dict
from constructs import Construct

from .cdk import ITerraformDependable
from .dependencies import ready
from .mistakes import mistake_in
from .resource import Resource
from .site import site_of
from .text import is_token
from .tree import has_child

Value = TypeVar("Value", bound=AttrsInstance)


@jsii.implements(ITerraformDependable)
class Component(Construct):
    """A construct that `depends_on` can name, and that refuses a bad id in words."""

    def __init__(self, scope: Construct, id: str) -> None:
        parent = site_of(scope)
        if not _is_plain(id) or not id.strip() or "/" in id:
            raise parent.refusal(
                f"{id!r} cannot be the id of a {type(self).__name__}",
                'give plain text with no "/", such as "db": ids become Terraform addresses',
            )
        try:
            super().__init__(scope, id)
        except RuntimeError:
            if not has_child(scope, id):
                raise
            raise parent.refusal(f"two constructs here have the id {id!r}", "give each its own id") from None
        self._site = parent.child(self, id)

    @property
    def fqn(self) -> str:
        """What `depends_on=[this]` waits for: all of its resources."""
        return ready(self._site.ledger, self).fqn


class ResourceComponent(Component):
    """A construct around one resource."""

    _resource: Resource

    @property
    def id(self) -> str:
        """Its id in the cloud."""
        return self._resource.id


def gathered(value_class: type[Value], arguments: Mapping[str, Any]) -> Value:
    """A value whose fields are the arguments of the same names, such as a constructor's `locals()`."""
    return value_class(**{name: arguments[name] for name in fields_dict(value_class)})


def _is_plain(text: object) -> bool:
    return isinstance(text, str) and not is_token(text) and not mistake_in(text)


def moved(scope: Construct, *, old: str, new: str) -> None:
    """Declare that a construct was renamed or nested, so that nothing in or below it is replaced.

    Call this before making the construct, and keep the call for good: names in the cloud, which force
    replacement, go on coming from the first id.

    Args:
        scope: Where the two paths start, usually the stack.
        old: The construct's former ids, joined by `/`, such as `"db"`.
        new: Its ids now, such as `"data/postgres"`.
    """
    site = site_of(scope)
    if not all(_is_plain(path) and all(path.split("/")) for path in (old, new)) or old == new:
        raise site.refusal(
            f"cannot move {old!r} to {new!r}", 'give two different paths of ids, such as "db" and "data/db"'
        )
    before, after = ((*site.history[-1], *path.split("/")) for path in (old, new))
    if after in site.ledger.paths:
        raise site.refusal(f"{new!r} already exists", "call moved() before making the construct")
    # The scope's own renamings were declared earlier, so undoing them in turn still finds the first path.
    site.ledger.renamings.append((before, after))
