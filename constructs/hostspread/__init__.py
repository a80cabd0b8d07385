"""Highly available OpenStack topologies with CDKTF.

`__init__.pyi` lists the public names. They load on first use, because the constructs start Node and
`check`, `audit` and `guard` must not.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
