"""Marks a server from a file as a member of a pool, as `ServerPool` marks its own."""

from collections.abc import Mapping

from constructs import Construct

from hostspread.model.intent import GROUPED, POOL, Intent
from hostspread.model.limits import METADATA_LENGTH
from hostspread.provider import site_of


def with_pool(
    scope: Construct, metadata: Mapping[str, str], pool: str, *, quorum: int = 1, grouped: bool
) -> dict[str, str]:
    """The file's own keys win. One that names its pool gets no others: that pool may span stacks."""
    if POOL in metadata:
        return dict(metadata)
    site = site_of(scope)
    name = "/".join([*site.first_path, pool])[-METADATA_LENGTH:]
    intent = Intent(stack=site.ledger.stack_name, pool=name, min_up=quorum)
    return intent.to_metadata() | ({GROUPED: "true"} if grouped else {}) | dict(metadata)
