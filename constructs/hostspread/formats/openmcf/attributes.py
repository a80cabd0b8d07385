"""A manifest's `status.outputs`, as Terraform's outputs and as tokens."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen
from constructs import Construct

from hostspread.provider import Raw, Resource, cdk, expression, site_of, value_label

SECRETS = ("secret", "private_key")


@frozen
class Attribute:
    """An attribute of a resource. `path` may lead into a list, and gives "" where that is empty."""

    resource: Resource
    path: str

    def raw(self) -> Raw:
        """For a whole argument in the same stack, at no cost in Node."""
        code = f"{self.resource.address}.{self.path}"
        return Raw(f'${{try({code}, "")}}' if "[" in code else f"${{{code}}}")

    def token(self) -> str:
        """For use anywhere, other stacks included."""
        name, bracket, rest = self.path.partition("[")
        token = self.resource.ref(name)
        return expression(f'try({token}{bracket}{rest}, "")') if bracket else token


Output = Attribute | list[Attribute]


def tokens(outputs: Mapping[str, Output]) -> dict[str, str | list[str]]:
    return {
        name: [each.token() for each in output] if isinstance(output, list) else output.token()
        for name, output in outputs.items()
    }


class Outputs(cdk.TerraformElement):
    """Many Terraform outputs as one element. As constructs, they would take longer than all the resources."""

    def __init__(self, scope: Construct, outputs: Mapping[tuple[str, str], Output]) -> None:
        """Each key is a manifest's prefix, and the output's name in `status.outputs`."""
        super().__init__(scope, "hostspread:outputs")
        site = site_of(scope)
        self._blocks: dict[str, dict[str, object]] = {}
        self._stack_name = site.ledger.stack_name
        for (prefix, name), output in outputs.items():
            label = value_label(scope, f"{prefix}_{name}")
            site.ledger.claim(f"output.{label}", f"{site.place} ({prefix})")
            value = [str(each.raw()) for each in output] if isinstance(output, list) else str(output.raw())
            self._blocks[label] = {"value": value} | ({"sensitive": True} if name in SECRETS else {})

    def to_terraform(self) -> Any:
        # `cdktf deploy` and `cdktf output` print only what the comment lists.
        listing = {self._stack_name: {label: label for label in self._blocks}}
        return {"output": self._blocks, "//": {"outputs": listing}} if self._blocks else {}
