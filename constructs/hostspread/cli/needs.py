"""The flags that say how many servers must stay up, where no metadata says so."""

from argparse import ArgumentParser, ArgumentTypeError

from hostspread.placement.cohorts import Need, Pattern


def add_arguments(parser: ArgumentParser) -> None:
    """Add `--quorum` and `--min-up`, which both go into `needs`."""
    parser.set_defaults(needs=[])
    parser.add_argument(
        "--quorum",
        dest="needs",
        action="append",
        type=lambda name: Need(Pattern(name), "majority"),
        metavar="NAME",
        help="this pool, group or set of servers needs a majority up; * stands for any text; repeatable",
    )
    parser.add_argument(
        "--min-up",
        dest="needs",
        action="append",
        type=_minimum,
        metavar="NAME=N",
        help="it needs N members up, whatever its metadata says; 0 accepts an outage; repeatable",
    )


def _minimum(text: str) -> Need:
    name, _, number = text.rpartition("=")
    if not name or not number.strip().isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a name and a whole number, such as web=2")
    return Need(Pattern(name.strip()), int(number))
