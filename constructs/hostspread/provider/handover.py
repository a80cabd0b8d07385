"""Hands CDKTF all of a stack that is not a typed resource, in one call to Node."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import jsii
from constructs import IValidation, Node

from hostspread.findings import InputError, input_error

from .cdk import App, TerraformElement, TerraformOutput
from .dependencies import all_ready, declared_waits, note_dependencies
from .engine import refuse_mixing
from .gate import Gate
from .labels import labels_of
from .stack_registry import Ledger
from .text import escape, tokens_in

_HANDOVERS: dict[object, list["Handover"]] = {}
_REFUSALS: list[InputError] = []


class Handover(TerraformElement):
    """The stack's outputs, locals, moves, imports, checks, `depends_on` and gate.

    CDKTF's own `move_to` and `import_from` cannot address a member of a `for_each`.
    """

    def __init__(self, ledger: Ledger) -> None:
        app = ledger.stack.node.root
        if os.environ.get("SYNTH_HCL_OUTPUT") in ("true", "1") or (isinstance(app, App) and app.hcl_output):
            raise _no_hcl(ledger)
        super().__init__(ledger.stack, "hostspread:ledger")
        self._ledger, self._gate = ledger, Gate(ledger)
        self.is_preparing = False
        """CDKTF reads each element twice. The first time, it only looks for tokens of other stacks."""
        self.node.add_validation(_NoCollisions(ledger))
        _HANDOVERS.setdefault(app, []).append(self)

    def to_metadata(self) -> Any:
        self.is_preparing = False  # only the second reading starts with this
        return {}

    def to_hcl_terraform(self) -> Any:
        raise _no_hcl(self._ledger)

    def to_terraform(self) -> Any:
        ledger = self._ledger
        if self.is_preparing:
            self.is_preparing = False
            outputs = (escape(one.value) for one in ledger.outputs.values())
            values = (*ledger.locals.values(), *ledger.checks.values(), *ledger.blocks["import"], *outputs)
            return {"values": [one for one in values if tokens_in(repr(one))]}
        with _remembering_refusals():
            whole: dict[str, Any] = self._gate.to_terraform()
            self._add_to_resources(whole)
            self._add_outputs(whole)
            for kind, blocks in ledger.blocks.items():
                whole[kind] = [*whole.get(kind, ()), *blocks]
            for kind, named in ("check", ledger.checks), ("locals", ledger.locals):
                whole[kind] = whole.get(kind, {}) | named
            return {kind: blocks for kind, blocks in whole.items() if blocks}

    def _add_to_resources(self, whole: dict[str, Any]) -> None:
        """CDKTF merges these with a resource's own arguments, so nothing that a user assigns drops them."""

        def additions(address: str) -> dict[str, Any]:
            block = whole
            for step in (
                address if address.startswith(("data.", "module.")) else f"resource.{address}"
            ).split("."):
                block = block.setdefault(step, {})
            return block

        ledger = self._ledger
        waits = declared_waits(ledger)
        for resource in ledger.elements.values():
            if resource.dependencies:
                waits[resource.address][:0] = resource.dependencies
            kept, replacing = labels_of(resource)
            for name, code in replacing.items():
                ledger.stack.add_override(f"resource.{resource.address}.{name}", code)
            if kept:
                additions(resource.address)["metadata"] = kept
        for address, awaited in waits.items():
            additions(address).setdefault("depends_on", []).extend(dict.fromkeys(awaited))
        for one in all_ready(ledger).values():
            one.write()

    def _add_outputs(self, whole: dict[str, Any]) -> None:
        ledger = self._ledger
        outputs = ledger.outputs
        if ledger.offered_outputs:
            everything = ledger.stack.node.find_all()
            taken = {one.friendly_unique_id for one in everything if isinstance(one, TerraformOutput)}
            outputs = {key: one for key, one in ledger.offered_outputs.items() if key not in taken} | outputs
        for label, output in outputs.items():
            whole.setdefault("output", {})[label] = output.as_json()
            listing = whole  # `cdktf deploy` and `cdktf output` print only what this comment lists
            for step in ("//", "outputs", *output.listed_under[:-1]):
                listing = listing.setdefault(step, {})
            listing[output.listed_under[-1]] = label


def _no_hcl(ledger: Ledger) -> InputError:
    return input_error(
        ledger.stack_name,
        "it cannot be written as HCL: CDKTF's writer changes user data, and drops the gate, moved and import",
        "remove --hcl, hcl_output and SYNTH_HCL_OUTPUT: Terraform reads the JSON",
        rule="bad-argument",
    )


@jsii.implements(IValidation)
class _NoCollisions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def validate(self) -> list[str]:
        with _remembering_refusals():
            refuse_mixing()
            self._ledger.refuse_collisions()
        return []


@contextmanager
def _remembering_refusals() -> Iterator[None]:
    try:
        yield
    except InputError as refusal:
        _REFUSALS.append(refusal)
        raise


@contextmanager
def plain_refusals() -> Iterator[None]:
    """An error that passes through Node comes back as a `RuntimeError`, with sixty lines of trace."""
    _REFUSALS.clear()
    try:
        yield
    except RuntimeError:
        if _REFUSALS:
            raise _REFUSALS.pop() from None
        raise


# CDKTF tells no construct that synthesis starts, or that it was given a dependency. So these two methods are
# wrapped. Asking every construct at synthesis would instead cost three calls to Node for each.


@wraps(_synth := App.synth)
def _synth_with_plain_refusals(app: App) -> None:
    for handover in _HANDOVERS.get(app, ()):
        handover.is_preparing = True
    with plain_refusals():
        _synth(app)


@wraps(_add_dependency := Node.add_dependency)
def _add_and_note_dependency(node: Node, *dependencies: Any) -> None:
    _add_dependency(node, *dependencies)
    note_dependencies(node)


App.synth = _synth_with_plain_refusals  # type: ignore[assignment]
Node.add_dependency = _add_and_note_dependency  # type: ignore[assignment]
