"""Puts the gate together."""

from typing import Any

from hostspread.model.consent import LONGEST_HOURS, OFFERED_HOURS
from hostspread.provider.cdk import TerraformResource
from hostspread.provider.ledger import Ledger
from hostspread.provider.tree import everything_in

from .blocks import Blocks
from .images import add_image_pins
from .place import add_place
from .record import add_record
from .survey import Survey
from .witnesses import add_witnesses

SWITCH = "hostspread:gate"
"""The key in CDKTF's context that, set to false, leaves the gate out."""


class Gate:
    """It reads the stack's ledger at synthesis, so it covers whatever any construct or format has made."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        ledger.gated = ledger.stack.node.try_get_context(SWITCH) not in (False, "false")

    def to_terraform(self) -> Any:
        if not self._ledger.gated:
            return {}
        blocks, survey = Blocks(), Survey(self._ledger)
        blocks.include("harms.toml")
        blocks.local("hours", {"offered": OFFERED_HOURS, "longest": LONGEST_HOURS})
        add_record(blocks, survey)
        add_witnesses(blocks, survey)
        if self._uses_the_cloud():
            add_place(blocks, survey)
            add_image_pins(blocks, survey)
        return blocks.json

    def _uses_the_cloud(self) -> bool:
        if any(address.startswith("openstack_") for address in self._ledger.instances):
            return True
        resources = (one for one in everything_in(self._ledger.stack) if isinstance(one, TerraformResource))
        return any(one.terraform_resource_type.startswith("openstack_") for one in resources)
