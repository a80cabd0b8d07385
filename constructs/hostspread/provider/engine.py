"""Chooses between CDKTF and cdktn, its continuation. No other module decides this. It never starts Node."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

from hostspread.findings import input_error

Engine = Literal["cdktf", "cdktn"]


def library() -> ModuleType:
    """The one that the program has imported, or is about to. Failing that, CDKTF."""
    refuse_mixing()
    is_cdktn = "cdktn" in sys.modules or ("cdktf" not in sys.modules and _main_names_cdktn())
    name = "cdktn" if is_cdktn else "cdktf"
    try:
        return import_module(name)
    except ModuleNotFoundError:
        fix = "pip install 'hostspread[cdktn]'"
        raise input_error(
            None, f"the program uses {name}, which is not installed", fix, rule="missing-extra"
        ) from None


def refuse_mixing() -> None:
    """The two load side by side, and then fail in ways that do not say why."""
    if len({sys.modules[name] for name in ("cdktf", "cdktn") if name in sys.modules}) > 1:
        raise input_error(
            None,
            "this program has loaded both cdktf and cdktn",
            "for cdktn, import it before hostspread, and import nothing from cdktf or from bindings such as "
            "cdktf_cdktf_provider_openstack",
            rule="mixed-libraries",
        )


def needing_node(load: Callable[[str], object], names: Container[str]) -> Callable[[str], object]:
    """Have a loader of names refuse these in words where there is no Node, which jsii does not."""

    @cache
    def checked(name: str) -> object:
        if name in names and not shutil.which(os.environ.get("JSII_NODE", "node")):
            summary = "CDKTF needs Node.js, and none is on PATH"
            raise input_error(None, summary, "install Node.js 22", rule="missing-node")
        return load(name)

    return checked


def _main_names_cdktn() -> bool:
    with suppress(AttributeError, OSError, TypeError):  # there is no file at a prompt
        program = Path(sys.modules["__main__"].__file__ or "").read_bytes()
        return re.search(rb"^(from|import) cdktn\b", program, re.MULTILINE) is not None
    return False
