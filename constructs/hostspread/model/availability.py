"""Whether a pool can spare some of its members. Whatever takes a server down asks here."""

from collections.abc import Collection

from hostspread.model.intent import members_needed
from hostspread.model.pool import Pool


def can_spare(pool: Pool, going: Collection[str], *, own_batch: int = 1) -> bool:
    """Whether the members with these addresses may be down at the same moment.

    Work on members that are down already makes nothing worse, and may be the repair. `own_batch` is as for
    `must_stay_up`.
    """
    if not _serving(pool, going):
        return True
    return left_without(pool, going) >= must_stay_up(pool, going, own_batch=own_batch)


def left_without(pool: Pool, going: Collection[str]) -> int:
    """How many of the other members can be counted on."""
    return sum(member.live.reliable and member.address not in going for member in pool.members)


def must_stay_up(pool: Pool, going: Collection[str], *, own_batch: int = 1) -> int:
    """The pool's quorum. Several that go together also leave a majority, which it may need without saying so.

    That is not asked where the user has stated a quorum, or has set on the pool itself an `own_batch` of
    at least that many.
    """
    if pool.quorum_is_stated or _serving(pool, going) <= own_batch:
        return pool.needed
    return max(pool.needed, members_needed("majority", pool.size))


def _serving(pool: Pool, going: Collection[str]) -> int:
    return sum(member.address in going and member.live.may_serve for member in pool.members)
