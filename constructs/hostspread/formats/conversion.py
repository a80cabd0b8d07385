"""Runs a format's two steps, for `hostspread synth` and for the public constructs alike."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

from hostspread.formats.inputs import Files, Inputs

if TYPE_CHECKING:
    from constructs import Construct

Model = TypeVar("Model")
Built = TypeVar("Built")


def checked(read: Callable[[Inputs], Model], inputs: Inputs) -> Model:
    """Read a format's model, or raise every error that was found."""
    with inputs.problems.gathered():
        model = read(inputs)
    inputs.problems.raise_errors()
    return model


def built(
    build: "Callable[[Construct, Model, Inputs], Built]", scope: "Construct", model: Model, inputs: Inputs
) -> Built:
    """Add a model's resources to a scope, and its warnings as annotations, which `cdktf` prints."""
    from hostspread.provider import site_of  # starts Node, which `checked` must not

    site = site_of(scope)
    annotated = site.ledger.warnings
    earlier = len(annotated)
    with inputs.problems.gathered():
        result = build(scope, model, inputs)
    inputs.problems.raise_errors()
    for finding in inputs.problems.warnings:
        site.announce(finding)
    inputs.problems.add(*annotated[earlier:])  # the constructs' own, which they have annotated already
    return result


def inputs_for(scope: "Construct", files: Files, parameters: Mapping[str, object] | None) -> Inputs:
    """What a construct was given."""
    from hostspread.provider import checks, site_of

    site = site_of(scope)
    checks.paths(site, "files", files)
    given = checks.parameters(site, parameters)
    return Inputs.read(files, stack_name=site.ledger.stack_name, parameters=given)
