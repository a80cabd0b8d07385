"""What one stack may take from another. CDKTF would find a cycle only at synthesis, and a region never."""

from collections.abc import Iterator, Mapping
from typing import Any

from constructs import Construct

from .cdk import TerraformStack
from .ledger import LEDGERS
from .site import Site
from .text import tokens_in
from .tokens import stacks_read_by
from .tree import providers_of

_ONLY_TEXT = "name", "description", "metadata", "tags", "user_data"


def region_of(scope: Construct) -> str | None:
    """The region that the stack's provider names, if it names one."""
    return _provider_of(scope).get("region")


def cloud_of(scope: Construct) -> str | None:
    return _provider_of(scope).get("cloud")


def _provider_of(scope: Construct) -> dict[str, str]:
    providers = providers_of(TerraformStack.of(scope))
    usual = (one for one in providers if one.terraform_resource_type == "openstack" and not one.alias)
    return next((one.to_terraform()["provider"]["openstack"][0] for one in usual), {})


def regions_differ(first: str | None, second: str | None) -> bool:
    """Whether they surely do."""
    return bool(first and second and first != second and not tokens_in(first + second))


def comes_after(site: Site, other: Site) -> bool:
    """Whether the first one's stack depends on the other's, as far as the program has got."""
    return site.ledger is not other.ledger and site.ledger.stack.depends_on(other.ledger.stack)


def note_stacks_read(site: Site, arguments: Mapping[str, Any]) -> None:
    """Have the stack depend on those that a resource's arguments read."""
    own = site.ledger
    for token, argument in _tokens(arguments):
        for stack in stacks_read_by(token):
            if stack is own.stack:
                continue
            own.come_after(stack, site.place)
            owner = LEDGERS[stack].id_owners.get(token) if stack in LEDGERS else None
            # Designate often serves all regions.
            if owner and argument not in _ONLY_TEXT and "openstack_dns_" not in owner:
                _require_one_region(site, stack, owner, arguments.get("region"))


def _tokens(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if tokens_in(repr(arguments)):
        yield from ((token, name) for name, value in arguments.items() for token in tokens_in(repr(value)))


def _require_one_region(site: Site, other: TerraformStack, owner: str, named: str | None) -> None:
    def region(stack: TerraformStack) -> str | None:
        return site.ledger.shared(("region", stack), lambda: region_of(stack))

    resource = LEDGERS[other].instances.get(owner)
    here = named or region(site.ledger.stack)
    its_own = resource.arguments.get("region") if resource else None
    there = its_own or region(other)
    if regions_differ(here, there):
        raise site.refusal(
            f"it is in region {here}, but uses {owner} of the stack {other.node.id}, in {there}",
            "declare one in each region: an id means nothing in another",
        )
