"""Turns a Terraform expression into a CDKTF token, and back. It remembers which stacks a token reads."""

from collections.abc import Callable

import jsii
from constructs import Construct

from .cdk import (
    DefaultTokenResolver,
    Fn,
    IAnyProducer,
    IListProducer,
    Lazy,
    StringConcat,
    TerraformElement,
    TerraformStack,
    Token,
    Tokenization,
)
from .text import HINT, is_token, tokens_in

RESOLVER = DefaultTokenResolver(StringConcat())

_STACKS_READ: dict[str, list[TerraformStack]] = {}


def expression(code: str) -> str:
    """A token for a Terraform expression, which may itself hold tokens and `quote`d values.

    Like any token here it is a string, whatever the type of its value.
    """
    # An empty property access adds `${…}` in a template and leaves it off inside a function call.
    return string_token(Fn.lookup_nested(Token.as_any(code), []), reads=stacks_read_by(code))


def string_token(value: object, *, reads: list[TerraformStack]) -> str:
    # A token that is text already would keep its own spelling.
    token = Token.as_string(Token.as_any(value) if isinstance(value, str) else value, display_hint=HINT)
    _STACKS_READ[token] = reads
    return token


def growing_list(items: Callable[[], list[str]]) -> list[str]:
    """A token for a list as it will stand at synthesis."""
    return Lazy.list_value(_ListProducer(items))


def deferred(value: object) -> object:
    """A token for a value that stays in Python until Node resolves it, which it may do once."""
    return Lazy.any_value(_OneTimeProducer(value))


@jsii.implements(IListProducer)
class _ListProducer:
    def __init__(self, items: Callable[[], list[str]]) -> None:
        self._items = items

    def produce(self, *_context: object) -> list[str]:
        return self._items()


@jsii.implements(IAnyProducer)
class _OneTimeProducer:
    def __init__(self, value: object) -> None:
        self._value = value

    def produce(self, *_context: object) -> object:
        return vars(self).pop("_value")  # jsii keeps this object for good


def id_token(owner: object, id: str) -> str:
    """The id of a user's own resource. From now on it is known which stack that reads."""
    if isinstance(owner, TerraformElement):
        _STACKS_READ[id] = [owner.cdktf_stack]
    return id


def stacks_read_by(text: str) -> list[TerraformStack]:
    """As far as is known: a user's own token says nothing of itself until synthesis."""
    return list(dict.fromkeys(stack for token in tokens_in(text) for stack in _STACKS_READ.get(token, ())))


def resolved(scope: Construct, text: str) -> str:
    """Text with its tokens spelled out as Terraform will see them."""
    return str(Tokenization.resolve(text, scope=scope, resolver=RESOLVER)) if is_token(text) else text


def is_collection_token(value: object) -> bool:
    """Whether this list or dict stands for a whole one that only Terraform will know."""
    if not isinstance(value, list | tuple | dict) or len(value) != 1:
        return False
    (only,) = value
    if isinstance(only, float):
        return Token.is_unresolved([only])
    return isinstance(only, str) and tokens_in(only) == [only] and only[0] in "#&"


def is_other_token(value: object) -> bool:
    """Whether this is a token of any type but text, or a variable or local that was meant as one."""
    if isinstance(value, str | int | None):
        return False
    if isinstance(value, float):
        return is_token(repr(value))
    if isinstance(value, Construct):
        return hasattr(type(value), "string_value") or hasattr(type(value), "as_string")
    return is_collection_token(value) or hasattr(value, "__jsii_ref__")
