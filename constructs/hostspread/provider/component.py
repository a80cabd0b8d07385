"""The base of hostspread's constructs, and the way to rename them."""

from constructs import Construct

from .naming import site_of
from .text import is_token


class Component(Construct):
    """A construct that refuses a bad id in words, where CDKTF would show a trace from Node."""

    def __init__(self, scope: Construct, id: str) -> None:
        parent = site_of(scope)
        if not isinstance(id, str) or not id.strip() or is_token(id) or "/" in id:
            raise parent.refusal(
                f"{id!r} cannot be the id of a {type(self).__name__}",
                'give plain text with no "/", such as "db": ids become Terraform addresses',
            )
        if scope.node.try_find_child(id):
            raise parent.refusal(f"two constructs here have the id {id!r}", "give each its own id")
        super().__init__(scope, id)
        self._site = parent.child(self, id)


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
    if not all(isinstance(path, str) and all(path.split("/")) for path in (old, new)) or old == new:
        raise site.refusal(
            f"cannot move {old!r} to {new!r}", 'give two different paths of ids, such as "db" and "data/db"'
        )
    before, after = ((*site.history[-1], *path.split("/")) for path in (old, new))
    if after in site.ledger.paths:
        raise site.refusal(f"{new!r} already exists", "call moved() before making the construct")
    # The scope's own renamings were declared earlier, so undoing them in turn still finds the first path.
    site.ledger.renamings.append((before, after))
