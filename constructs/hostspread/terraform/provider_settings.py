"""The cloud and the region that a plan's own provider block names."""

from typing import Any


def provider_setting(plan: Any, name: str, *, or_variable: bool = False) -> str | None:
    """A plan does not tell a variable from text around one, so check what `or_variable` gives."""
    match plan:
        case {"configuration": {"provider_config": {"openstack": {"expressions": dict(expressions)}}}}:
            expression = expressions.get(name)
        case _:
            return None
    match expression, plan.get("variables"):
        case {"constant_value": str(value)}, _:
            return value
        case {"references": [str(reference)]}, dict(variables) if or_variable:
            match variables.get(reference.removeprefix("var.")):
                case {"value": str(value)}:
                    return value
    return None
