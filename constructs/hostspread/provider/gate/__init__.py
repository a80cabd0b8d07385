"""The gate: Terraform in every stack that refuses a plan which would lose a quorum, data or the stack itself.

The TOML files are the same in every stack: start at `harms.toml`. The modules add each stack's own facts.
"""

from .element import SWITCH, Gate

__all__ = ["SWITCH", "Gate"]
