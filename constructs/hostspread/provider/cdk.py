"""The names of CDKTF, or the same ones of cdktn. No other module imports either."""

from typing import TYPE_CHECKING

from .engine import library

_library = library()

if TYPE_CHECKING:
    from cdktf import *  # noqa: F403
else:
    globals().update({name: getattr(_library, name) for name in _library.__all__})

HAS_BINDINGS = _library.__name__ == "cdktf"
"""No typed bindings of the OpenStack provider are published for cdktn."""
