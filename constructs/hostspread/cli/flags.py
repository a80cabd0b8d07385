"""The flags that several commands share."""

from argparse import ArgumentParser, Namespace

from hostspread.placement.cohorts import Need, Pattern
from hostspread.placement.guard import Terms


def add_cloud(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--os-cloud", metavar="NAME", help="an entry of clouds.yaml; default: OS_CLOUD, or the OS_* variables"
    )


def add_quorum(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--quorum",
        action="append",
        default=[],
        type=_need,
        metavar="NAME[=N]",
        help="this pool, group or set of servers needs a majority up, or N members, whatever its metadata "
        "says; * stands for any text; repeatable",
    )


def add_terms(parser: ArgumentParser) -> None:
    """Add the flags that `terms` reads."""
    add_quorum(parser)
    parser.add_argument(
        "--allow-destroy",
        action="append",
        default=[],
        type=Pattern,
        metavar="NAME",
        help="these servers may be deleted, and these volumes lost; '*' allows a whole teardown; repeatable",
    )


def terms(arguments: Namespace) -> Terms:
    return Terms(needs=arguments.quorum, may_destroy=arguments.allow_destroy)


def _need(text: str) -> Need:
    """An address may hold `=` in a key, so only a number after the last one is a count."""
    name, _, number = text.rpartition("=")
    if name and number.strip().isdecimal():
        return Need(Pattern(name.strip()), int(number))
    return Need(Pattern(text), "majority")
