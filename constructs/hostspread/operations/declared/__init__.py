"""`declared`: what a stack asks for, with its real values, for a user's own tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

from attrs import evolve

from hostspread.files import FilePath, read_json
from hostspread.findings import InputError, input_error, listed
from hostspread.operations.declared.reading import read_stack
from hostspread.operations.declared.report import UNKNOWN, DeclaredStack
from hostspread.projects.targets import Target, evaluated, in_memory
from hostspread.terraform.sources import Variables


def declared(stack: Target, *, variables: Mapping[str, str] | None = None) -> DeclaredStack:
    """A stack's servers, volumes and security rules, as `check` reads them. It needs no Terraform or cloud.

    Text that only an apply will know reads as `"(known after apply)"`, and such a number as `None`.

    Args:
        stack: A stack, an app that has only one, or the path of a stack's `cdk.tf.json`.
        variables: Terraform's `-var`. Left out, variables have their defaults.
    """
    if not (stacks := in_memory(stack)):
        path = Path(cast(FilePath, stack))
        file = path / "cdk.tf.json" if path.is_dir() else path
        stacks = {file.resolve().parent.name: read_json(file)}
    if len(stacks) > 1:
        raise input_error(None, f"the app has several stacks: {listed(list(stacks))}", "pass one of them")
    ((name, configuration),) = stacks.items()
    deployment = evaluated(name, configuration, Variables(dict(variables or {})), UNKNOWN)
    if deployment.unread:  # a test must not pass because a part was left out
        raise InputError(*(evolve(finding, severity="error") for finding in deployment.unread))
    return read_stack(deployment)
