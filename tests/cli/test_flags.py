from argparse import ArgumentParser

import pytest

from hostspread.cli import flags


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("db", ("db", "majority")),
        ("db=majority", ("db", "majority")),
        ("db = 2", ("db", 2)),
        ('a.b["x=1"]', ('a.b["x=1"]', "majority")),
        ('a.b["x=1"]=majority', ('a.b["x=1"]', "majority")),
    ],
)
def test_a_quorum_is_a_number_or_a_majority(text, meant):
    flags.add_quorum(parser := ArgumentParser())
    assert parser.parse_args(["--quorum", text]).quorum == [meant]
