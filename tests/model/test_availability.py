"""When a pool can spare members."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostspread.model.availability import can_spare
from hostspread.model.live_server import LiveServer
from hostspread.model.pool import Pool
from tests.support.servers import a_server

STATES = {
    "u": {},
    "d": {"status": "SHUTOFF"},
    "?": {"status": None},
    "f": {"failed_test": "ready"},
    "e": {"status": "ERROR", "guest": "running"},
    "n": {"existence": "planned"},
}


def spares(members, quorum=1, *, flagged=False, **options):
    """A letter for each member. A capital one goes, and `!` is one of unknown health that goes."""
    letters = members.replace("!", "?").lower()
    servers = tuple(a_server(address=str(n), **STATES[letter]) for n, letter in enumerate(letters))
    pool = Pool(kind="pool", name="db", members=servers, quorums=frozenset({quorum}), flagged=flagged)
    return can_spare(
        pool, [str(n) for n, each in enumerate(members) if each.isupper() or each == "!"], **options
    )


@pytest.mark.parametrize(
    ("members", "quorum", "spared"),
    [
        ("Uuu", "majority", True),
        ("Uud", "majority", False),
        ("Uu?", "majority", False),
        ("Uuf", "majority", False),
        ("Uue", "majority", False),
        ("Uun", "majority", False),
        ("Uuunn", "majority", True),
        ("Dud", "majority", True),
        ("!ud", "majority", False),
        ("Fuf", "majority", False),
        ("Fuu", "majority", True),
        ("U", 1, False),
        ("Uudd", 1, True),
        ("UDu", 1, True),
        ("UUu", 1, False),
        ("UUuuu", 1, True),
        ("UUUuu", 2, True),
        ("UUU", 0, True),
    ],
)
def test_a_pool_keeps_its_quorum_and_a_batch_leaves_a_majority(members, quorum, spared):
    assert spares(members, quorum) == spared


def test_the_user_can_say_that_no_majority_is_needed():
    assert spares("UUu", flagged=True) and spares("UUu", own_batch=2)
    assert not spares("UUUu", own_batch=2) and not spares("UUu", "majority", own_batch=2)


@given(st.text("uUdD?!fFeEn", min_size=1, max_size=9), st.integers(0, 5), st.integers(1, 9))
def test_no_member_that_may_serve_goes_from_a_pool_that_it_leaves_short(members, quorum, batch):
    if members.count("u") < quorum and set(members) & set("U!FE"):
        assert not spares(members, quorum, own_batch=batch)


def test_what_is_unknown_is_not_up():
    for live in LiveServer(), LiveServer(status="UNKNOWN"), LiveServer(status="ACTIVE", host_state="silent"):
        assert live.health == "unknown" and live.may_run and not live.up
