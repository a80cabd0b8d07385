"""The shim over the generated bindings: addresses, escaping, look-ups, `moved` and `import`.

Nothing else imports the bindings. Whatever text is handed to this package reaches the cloud as written;
only CDKTF tokens within it, and `Raw` strings, are left for Terraform to evaluate.
"""

import os
import shutil

from hostspread.findings import input_error

if not shutil.which(os.environ.get("JSII_NODE", "node")):
    raise input_error(
        None, "CDKTF needs Node.js, and none is on PATH", "install Node.js 22", rule="missing-node"
    )

from . import checks
from .bindings import Element
from .component import Component, moved
from .existing import HasId, id_of
from .fleet import Fleet
from .lookup import find, find_id, find_name, is_id, name_or_id, resolved
from .named import Named
from .outputs import growing_list, output, variable
from .resource import Resource, UntypedResource, adopt
from .site import Site, site_of
from .stack import OpenStackStack, TerraformCloud, region_of
from .text import Raw, escape, expression, is_token, literal_part, quote, verbatim_user_data

__all__ = [
    "Component",
    "Element",
    "Fleet",
    "HasId",
    "Named",
    "OpenStackStack",
    "Raw",
    "Resource",
    "Site",
    "TerraformCloud",
    "UntypedResource",
    "adopt",
    "checks",
    "escape",
    "expression",
    "find",
    "find_id",
    "find_name",
    "growing_list",
    "id_of",
    "is_id",
    "is_token",
    "literal_part",
    "moved",
    "name_or_id",
    "output",
    "quote",
    "region_of",
    "resolved",
    "site_of",
    "variable",
    "verbatim_user_data",
]
