"""What a YAML scalar means: YAML 1.1, as Heat reads it, where dates stay text."""

from typing import Any

import yaml

from hostspread.files.node import Scalar

CORE = "tag:yaml.org,2002:"

_LONGEST_NUMBER = 100  # longer runs of digits are text, and base 60 takes quadratic time
_TYPED = {f"{CORE}{name}" for name in ("null", "bool", "int", "float")}
_TEXT = {"!", f"{CORE}str", f"{CORE}timestamp"}
_loader: Any = yaml.SafeLoader("")


def read_scalar(event: yaml.ScalarEvent) -> Scalar:
    """Raises `ValueError` for a tag that is unknown or does not suit the text."""
    text: str = event.value
    if event.tag in _TEXT:
        return text
    tag = event.tag or _loader.resolve(yaml.ScalarNode, text[: _LONGEST_NUMBER + 1], event.implicit)
    if tag in _TYPED and len(text) <= _LONGEST_NUMBER:
        try:
            value: Scalar = _loader.yaml_constructors[tag](_loader, yaml.ScalarNode(tag, text))
            return value
        except (ValueError, LookupError):
            pass  # such as `0x_`, which only looks like a number
    if event.tag:
        raise ValueError(event.tag)
    return text
