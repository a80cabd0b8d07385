"""The 25 OpenStack kinds. Each is a class named as its kind, without the `OpenStack` in front."""

from hostspread.formats.openmcf.fields import Spec
from hostspread.formats.openmcf.kinds import balancing, compute, dns, identity, network, security, storage

PREFIX = "OpenStack"

KINDS: dict[str, type[Spec]] = {
    PREFIX + name: spec
    for module in (compute, network, security, storage, balancing, dns, identity)
    for name, spec in vars(module).items()
    if isinstance(spec, type) and issubclass(spec, Spec) and spec is not Spec
}
