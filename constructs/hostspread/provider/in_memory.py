"""Synthesizes an app or a stack without writing a file."""

import json
from typing import Any

from constructs import Construct

from hostspread.findings import input_error

from .cdk import App, TerraformStack, Testing
from .handover import plain_refusals
from .tree import everything_in


def configurations_of(target: object) -> dict[str, Any]:
    """The Terraform JSON of a stack, or of each stack of an app, by name. Aspects and validations run."""
    if not isinstance(target, App | TerraformStack):
        fix = "give its stack" if isinstance(target, Construct) else "give an app, a stack or a path"
        raise input_error(None, f"cannot read a {type(target).__name__}", fix, rule="bad-argument")
    everything = [target] if isinstance(target, TerraformStack) else everything_in(target)
    stacks = [one for one in everything if isinstance(one, TerraformStack)]
    if not stacks:
        raise input_error(None, "the app has no stack", "add its stacks first", rule="bad-argument")
    with plain_refusals():
        for stack in stacks:
            stack.prepare_stack()  # so that another stack's resource is not taken for a namesake in this one
        return {stack.node.id: json.loads(Testing.synth(stack, True)) for stack in stacks}
