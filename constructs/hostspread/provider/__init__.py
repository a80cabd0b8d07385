"""The shim over CDKTF and the generated bindings: addresses, escaping, look-ups, `moved` and `import`.

Nothing else imports either. Whatever text is handed to this package reaches the cloud as written; only
CDKTF tokens within it, and `Raw` strings, are left for Terraform to evaluate.

`__init__.pyi` lists the names. They load on first use, so that `provider.text` can be imported without Node.
"""

import os
import shutil
from functools import cache

import lazy_loader

from hostspread.findings import input_error

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


@cache
def __getattr__(name: str) -> object:
    if name in __all__ and not shutil.which(os.environ.get("JSII_NODE", "node")):
        raise input_error(
            None, "CDKTF needs Node.js, and none is on PATH", "install Node.js 22", rule="missing-node"
        )
    return _load(name)
