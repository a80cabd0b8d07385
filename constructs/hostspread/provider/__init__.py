"""The shim over CDKTF and the generated bindings: addresses, escaping, look-ups, `moved` and `import`.

Nothing else imports either. Whatever text is handed to this package reaches the cloud as written; only
CDKTF tokens within it, and `Raw` strings, are left for Terraform to evaluate.

`__init__.pyi` lists the names. They load on first use, so that `provider.text` can be imported without Node.
"""

import lazy_loader

from .engine import needing_node

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = needing_node(_load, __all__)
