"""Turns a Terraform expression into a CDKTF token, and back."""

from constructs import Construct

from .cdk import DefaultTokenResolver, Fn, StringConcat, Token, Tokenization

RESOLVER = DefaultTokenResolver(StringConcat())


def expression(code: str) -> str:
    """A token for a Terraform expression, which may itself hold tokens and `quote`d values.

    Like any token here it is a string, whatever the type of its value.
    """
    # An empty property access adds `${…}` in a template and leaves it off inside a function call.
    return Token.as_string(Fn.lookup_nested(Token.as_any(code), []))


def resolved(scope: Construct, text: str) -> str:
    """Text with its tokens spelled out as Terraform will see them."""
    return str(Tokenization.resolve(text, scope=scope, resolver=RESOLVER))
