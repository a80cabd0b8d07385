"""The flags that several commands share."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from functools import partial
from pathlib import Path

from hostspread.model.intent import Quorum


def whole_number(unit: str, least: int, most: int, text: str) -> int:
    if not text.isdecimal() or not least <= int(text) <= most:
        raise ArgumentTypeError(f"{text!r} is not a whole number of {unit} from {least} to {most}")
    return int(text)


seconds = partial(whole_number, "seconds", 1, 86400)


def add_cloud(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--os-cloud", metavar="NAME", help="an entry of clouds.yaml; default: OS_CLOUD, or the OS_* variables"
    )


def add_offline(parser: ArgumentParser) -> None:
    meaning = "do not ask the cloud which members are down, even with credentials"
    parser.add_argument("--offline", action="store_true", help=meaning)


def add_engine(parser: ArgumentParser) -> None:
    meaning = "write the program for cdktn, the continuation of CDKTF"
    parser.add_argument(
        "--cdktn", dest="engine", action="store_const", const="cdktn", default="cdktf", help=meaning
    )


def add_scope(parser: ArgumentParser) -> None:
    parser.add_argument("--stack", metavar="NAME", help="look at one stack; default: the whole project")
    parser.add_argument(
        "--all-projects", action="store_true", help="look at every project, as an administrator"
    )


def add_terraform(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--terraform",
        default=os.environ.get("TERRAFORM_BINARY_NAME") or "terraform",
        metavar="PROGRAM",
        help="such as tofu; default: TERRAFORM_BINARY_NAME, or terraform",
    )
    meaning = "passed to Terraform; repeatable"
    parser.add_argument(
        "--var", action="append", default=[], type=_variable, metavar="NAME=VALUE", help=meaning
    )
    parser.add_argument("--var-file", action="append", default=[], type=Path, metavar="FILE", help=meaning)


def add_quorum(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--quorum",
        action="append",
        default=[],
        type=_quorum,
        metavar="NAME[=N]",
        help="the quorum of this pool, group or set of servers is a majority, or N, whatever its metadata "
        "says; * stands for any text; repeatable",
    )


def add_guard_options(parser: ArgumentParser) -> None:
    add_quorum(parser)
    parser.add_argument(
        "--allow-destroy",
        action="append",
        default=[],
        metavar="NAME",
        help="these servers, volumes or balancers may be destroyed; '*' allows a whole teardown; repeatable",
    )


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):  # the text is not repeated, as it may be a secret
        raise ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _quorum(text: str) -> tuple[str, Quorum]:
    """An address may hold `=` in a key, so only a number or `majority` after the last one is a quorum."""
    name, _, number = text.rpartition("=")
    if name and number.strip().isdecimal():
        return name.strip(), int(number)
    return text.removesuffix("=majority"), "majority"
