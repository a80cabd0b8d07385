"""Things that exist already, given by name or id."""

import re
from itertools import count
from typing import Any, Literal, Protocol, runtime_checkable

from constructs import Construct

from hostspread.model.addresses import label_for
from hostspread.model.limits import UUID_IN_TERRAFORM

from . import checks
from .outputs import local
from .resource import Resource, UntypedResource
from .site import Site, site_of
from .text import is_token, quote
from .tokens import expression, id_token, resolved

Kind = Literal["network", "subnet", "router", "port", "security group", "image", "flavor", "balancer flavor"]

# The data source of each kind, and its argument for an id.
_SOURCES: dict[Kind, tuple[str, str]] = {
    "network": ("networking_network_v2", "network_id"),
    "subnet": ("networking_subnet_v2", "subnet_id"),
    "router": ("networking_router_v2", "router_id"),
    "port": ("networking_port_v2", "port_id"),
    "security group": ("networking_secgroup_v2", "secgroup_id"),
    "flavor": ("compute_flavor_v2", "flavor_id"),
    "balancer flavor": ("lb_flavor_v2", "flavor_id"),
}


@runtime_checkable
class HasId(Protocol):
    """A construct, or a resource or data source of the generated bindings."""

    @property
    def id(self) -> str: ...


def id_of(site: Site, kind: Kind | Literal["server group"], given: HasId | str) -> str:
    """A name, an id or a typed resource may stand wherever a construct can."""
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


def is_id(scope: Construct, text: str) -> bool:
    """Whether this is surely an id: a UUID, or a token for some resource's `id` or `…_id`."""
    if is_token(text):
        return bool(re.fullmatch(r"\$\{(data\.)?openstack_[^{}]*[._]id\}", resolved(scope, text)))
    return bool(re.fullmatch(UUID_IN_TERRAFORM, text))


def name_or_id(scope: Construct, text: str) -> tuple[str | None, str | None]:
    """Split text into a name and an id, of which one is null. Terraform decides for other tokens."""
    if is_id(scope, text):
        return None, text
    if not is_token(text):
        return text, None
    value = quote(text)
    is_uuid = f"can(regex({quote(UUID_IN_TERRAFORM)}, {value}))"
    return expression(f"({is_uuid} ? null : {value})"), expression(f"({is_uuid} ? {value} : null)")


def find_id(
    scope: Construct, kind: Kind | Literal["server group"], text: str, *, region: str | None = None
) -> str:
    """The id of something given by name or id. Only a name is looked up."""
    if is_id(scope, text):
        return text
    if kind not in ("image", "server group"):
        return find(scope, kind, text, region=region).id
    # These two data sources take no id, so one that turns out to be an id must switch the look-up off.
    name, id = name_or_id(scope, text)
    ledger, arguments = site_of(scope).ledger, {"name": name, "region": region}
    if kind == "image":  # the gate leaves alone what was made from an earlier upload
        found = _source(scope, "images_image_v2", text, arguments | {"most_recent": ledger.gated or None})
    else:
        found = _source(scope, "compute_servergroup_v2", text, arguments)
    found_id = found.id
    if id is not None:
        found.set("count", expression(f"({id} == null ? 1 : 0)"))
        found_id = expression(f"coalesce({id}, one({found.address}[*].id))")
    if kind == "image":
        ledger.image_names[found_id] = text
    return found_id


def find_name(scope: Construct, kind: Kind, text: str, *, region: str | None = None) -> str:
    """The name of something given by name or id. A plain name is not looked up."""
    if not (is_token(text) or is_id(scope, text)):
        return text
    # The schema does not mark `name` as computed, so under a mocked provider it is null.
    return expression(f"coalesce({find(scope, kind, text, region=region).ref('name')}, {quote(text)})")


def find(scope: Construct, kind: Kind, text: str, *, region: str | None = None) -> Resource:
    """The stack's one data source for something given by name or id."""
    source, id_argument = _SOURCES[kind]
    name, id = name_or_id(scope, text)
    return _source(scope, source, text, {"name": name, id_argument: id, "region": region})


def _source(scope: Construct, source: str, text: str, arguments: dict[str, Any]) -> Resource:
    ledger = site_of(scope).ledger
    spelled = resolved(scope, text) if is_token(text) else text

    def declare() -> Resource:
        # State keeps nothing at a data source's address, so a number may settle a clash.
        stem = label_for(spelled.strip("${}")[:60])
        labels = (f"{stem}-{number}" if number else stem for number in count())
        label = next(one for one in labels if not ledger.is_claimed(f"data.openstack_{source}.{one}"))
        # A data source that refers straight to a resource is put off whenever that resource changes, and
        # then everything that reads it is replaced. Through a local it is read as soon as it can be.
        indirect = {
            key: expression(local(ledger.stack, f"{label}_{source}_{key}", value))
            for key, value in arguments.items()
            if is_token(value)
        }
        if source in ("compute_servergroup_v2", "lb_flavor_v2"):  # newer than the bindings
            return UntypedResource(
                ledger.stack, f"openstack_{source}", arguments | indirect, part=label, data=True
            )
        return Resource(ledger.stack, source, arguments | indirect, part=label, data=True)

    return ledger.shared((source, spelled, arguments["region"]), declare)
