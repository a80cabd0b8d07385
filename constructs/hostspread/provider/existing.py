"""Lets a name, an id or a typed resource stand wherever a construct can."""

from typing import Literal, Protocol, runtime_checkable

from . import checks
from .lookup import Kind, find_id
from .naming import Site
from .tokens import id_token


@runtime_checkable
class HasId(Protocol):
    """A construct, or a resource or data source of the generated bindings."""

    @property
    def id(self) -> str: ...


def id_of(site: Site, kind: Kind | Literal["server group"], given: HasId | str) -> str:
    if isinstance(given, str):
        return find_id(site.scope, kind, checks.text(site, kind, given))
    checks.intact(site, f"the {kind}", given)
    # Class names say what a thing is, here and in the bindings: Router, DataOpenstackNetworkingRouterV2.
    noun = {"security group": "secgroup"}.get(kind, kind).replace(" ", "")
    names = [cls.__name__.lower().replace("securitygroup", "secgroup") for cls in type(given).__mro__]
    if not any(name.removesuffix("v2").endswith(noun) for name in names) or not isinstance(given, HasId):
        raise site.refusal(
            f"the {kind} is of type {type(given).__name__}", f"give a {kind}, or the name or id of one"
        )
    return id_token(given, given.id)
