from argparse import ArgumentParser

import pytest

from hostspread.cli.flags import add_quorum


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("db", ("db", "majority")),
        ("db=majority", ("db", "majority")),
        ("db=2", ("db", 2)),
        ('db["a=b"]', ('db["a=b"]', "majority")),
    ],
)
def test_a_quorum_is_a_number_or_a_majority(given, meant):
    parser = ArgumentParser()
    add_quorum(parser)
    assert parser.parse_args(["--quorum", given]).quorum == [meant]
