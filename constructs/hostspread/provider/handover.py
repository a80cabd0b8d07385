"""Hands CDKTF all of a stack that is not in the construct tree, at synthesis."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jsii
from constructs import IValidation

from hostspread.findings import InputError, input_error
from hostspread.model.notes import COMMENT, NOTES

from .block import Block, block_at, merged, path_of
from .cdk import App, TerraformElement, TerraformOutput
from .dependencies import all_ready, declared_waits
from .engine import refuse_mixing
from .gate import Gate
from .labels import labels_of
from .ledger import Ledger
from .text import escape, tokens_in
from .tokens import deferred
from .tree import everything_in, has_aspects

_REFUSALS: list[InputError] = []


class Handover(TerraformElement):
    """The stack's outputs, locals, moves, imports, checks and gate, and each resource that nobody looked for.

    CDKTF reads its elements twice. The first time it only looks for tokens of other stacks, and the second
    time it starts with `to_metadata`.
    """

    def __init__(self, ledger: Ledger) -> None:
        app = ledger.stack.node.root
        if os.environ.get("SYNTH_HCL_OUTPUT") in ("true", "1") or (isinstance(app, App) and app.hcl_output):
            raise _no_hcl(ledger)
        super().__init__(ledger.stack, "hostspread:ledger")
        self._ledger, self._gate = ledger, Gate(ledger)
        self._whole: dict[str, Any] | None = None
        self.node.add_validation(_NoCollisions(ledger))

    def to_metadata(self) -> Any:
        # CDKTF has listed the tree by now, so it would miss a typed resource that is made from here on.
        plain = [one for one in self._ledger.resources.values() if one.built is None]
        with _remembering_refusals():
            whole = self._gate.to_terraform()
            self._add_to_resources(whole)
            for resource in plain:
                _add_plain(whole, resource)
            self._add_outputs(whole)
        if self._ledger.notes:
            block_at(whole, [COMMENT])[NOTES] = self._ledger.notes
        for kind, blocks in self._ledger.blocks.items():
            whole[kind] = [*whole.get(kind, ()), *blocks]
        for kind, named in ("check", self._ledger.checks), ("locals", self._ledger.locals):
            whole[kind] = whole.get(kind, {}) | named
        self._whole = {kind: blocks for kind, blocks in whole.items() if blocks}
        return {}

    def to_hcl_terraform(self) -> Any:
        raise _no_hcl(self._ledger)

    def to_terraform(self) -> Any:
        whole, self._whole = self._whole, None
        if whole is not None:
            return _in_pieces(whole)
        if has_aspects(self._ledger.stack):  # a library in JavaScript adds them past the hooks
            self._ledger.tree.show()
        return {"values": self._values_with_tokens()}

    def _values_with_tokens(self) -> list[object]:
        ledger = self._ledger
        values = [*ledger.locals.values(), *ledger.checks.values(), *ledger.blocks["import"]]
        values += (escape(one.value) for one in ledger.outputs.values())
        for resource in ledger.resources.values():
            values += resource.declared().values()
        return [value for text, value in {repr(one): one for one in values}.items() if tokens_in(text)]

    def _add_to_resources(self, whole: dict[str, Any]) -> None:
        """CDKTF merges these with a resource's own arguments, so nothing that a user assigns drops them."""
        ledger = self._ledger
        waits = declared_waits(ledger)
        for address, resource in ledger.resources.items():
            if resource.dependencies:
                waits[address][:0] = resource.dependencies
            kept, replacing = labels_of(resource)
            for name, code in replacing.items():
                ledger.stack.add_override(f"resource.{address}.{name}", code)
            if kept:
                _extend(whole, address, {"metadata": kept})
            if resource.lifecycle:
                _extend(whole, address, {"lifecycle": resource.lifecycle})
        for address, awaited in waits.items():
            _extend(whole, address, {"depends_on": list(dict.fromkeys(awaited))})
        for one in all_ready(ledger).values():
            one.write()

    def _add_outputs(self, whole: dict[str, Any]) -> None:
        ledger = self._ledger
        outputs = ledger.outputs
        if ledger.offered_outputs:
            everything = everything_in(ledger.stack)
            taken = {one.friendly_unique_id for one in everything if isinstance(one, TerraformOutput)}
            outputs = {key: one for key, one in ledger.offered_outputs.items() if key not in taken} | outputs
        for label, output in outputs.items():
            whole.setdefault("output", {})[label] = output.as_json()
            *outer, last = output.listed_under
            # `cdktf deploy` and `cdktf output` print only what this comment lists.
            block_at(whole, ["//", "outputs", *outer])[last] = label


def _add_plain(whole: dict[str, Any], resource: Block) -> None:
    """Write a resource as its typed class would, with the comment that says where it is in the program."""
    origin = {"path": f"{resource.place}/{resource.address}", "uniqueId": resource.label}
    _extend(whole, resource.address, resource.declared() | {"//": {"metadata": origin}})


def _extend(whole: dict[str, Any], address: str, arguments: dict[str, Any]) -> None:
    *outer, label = path_of(address)
    blocks = block_at(whole, outer)
    blocks[label] = merged(blocks.get(label), arguments)


def _in_pieces(whole: dict[str, Any]) -> dict[str, Any]:
    """Node asks for these one by one. jsii copies a message several times, so small ones save memory."""
    resources = {kind: deferred(blocks) for kind, blocks in whole.pop("resource", {}).items()}
    pieces = {kind: deferred(blocks) for kind, blocks in whole.items()}
    return pieces | {"resource": resources} if resources else pieces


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
