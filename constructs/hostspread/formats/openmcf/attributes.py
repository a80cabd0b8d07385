"""A manifest's `status.outputs`, as Terraform's outputs and as tokens."""

from collections.abc import Mapping

from attrs import frozen
from constructs import Construct

from hostspread.provider import Raw, Resource, expression, output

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
        name: [each.token() for each in one] if isinstance(one, list) else one.token()
        for name, one in outputs.items()
    }


def declare_outputs(scope: Construct, outputs: Mapping[tuple[str, str], Output]) -> None:
    """Each key is a manifest's prefix, and the output's name in `status.outputs`."""
    for (prefix, name), one in outputs.items():
        value = [each.raw() for each in one] if isinstance(one, list) else one.raw()
        output(scope, f"{prefix}_{name}", value, sensitive=name in SECRETS, listed_flat=True)
