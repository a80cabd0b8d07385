"""Parses templates and expressions into trees of tuples, each of which starts with its kind.

("literal", value)             ("list", *items)           ("if", condition, yes, no)
("name", name)                 ("object", *(key, value))  ("unary", operator, operand)
("get", target, key)           ("template", *pieces)      ("binary", operator, left, right)
("splat", target, of_item)     ("call", name, expand, *arguments)
("for", key_name, value_name, over, key, value, condition, grouped)
"""

import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from hostspread.terraform.language.values import Failure

Tree = tuple[Any, ...]

ITEM = "*"
"""The name that stands for each element in the second half of a splat."""

_TOKEN = re.compile(
    r"(?:\s+|(?:#|//).*|/\*(?s:.*?)\*/)*+"
    r"([^\W\d][\w-]*(?:::[\w-]+)*|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|\.\.\.|=>|[=!<>]=|&&|\|\||~\}|\S|\Z)"
)
_SPECIAL = re.compile(r"\$\$\{|%%\{|[$%]\{~?|\Z")
_SPECIAL_IN_QUOTES = re.compile(r'\$\$\{|%%\{|[$%]\{~?|"|\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\Z')
_HEREDOC = re.compile(r"<(-?)([\w-]+)\n(.*?)^[ \t]*\2[ \t]*$", re.DOTALL | re.MULTILINE)
_ESCAPES = {"$${": "${", "%%{": "%{", r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\"": '"', r"\\": "\\"}
_KEYWORDS = {"true": True, "false": False, "null": None}
_LEVELS = [("||",), ("&&",), ("==", "!="), ("<", ">", "<=", ">="), ("+", "-"), ("*", "/", "%")]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}


class Unreadable(Failure):
    """The text is not an expression, or uses a form that is not read: a `%{}` directive."""


@lru_cache(maxsize=2**16)
def parse_template(text: str) -> Tree:
    """Parse a string of a `*.tf.json` file."""
    return _Parser(text).template(_SPECIAL)


def parse_expression(text: str) -> Tree:
    return parse_template(f"${{{text}\n}}")


def references(tree: Tree) -> Iterator[tuple[str, object]]:
    """The blocks that a tree refers to, each with the key or attribute after it if that is written out."""
    if tree[:1] == ("get",) and tree[2][0] == "literal" and (block := _block(tree[1])):
        yield block, tree[2][1]
    elif block := _block(tree):
        yield block, None
    else:
        for part in tree:
            if isinstance(part, tuple):
                yield from references(part)


def _block(tree: Tree) -> str | None:
    """Such as `local.a`, `TYPE.NAME` and `data.TYPE.NAME`."""
    match tree:
        case ("get", ("get", ("name", "data"), ("literal", kind)), ("literal", name)):
            return f"data.{kind}.{name}"
        case ("get", ("name", kind), ("literal", name)) if kind != "data":
            return f"{kind}.{name}"
    return None


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._end, self._token = text, 0, ""

    def template(self, special: re.Pattern[str]) -> Tree:
        """Reads on from the current token, to the end of the text or of the quotes."""
        pieces: list[Tree] = []
        while found := special.search(self._text, self._end):
            mark, text, self._end = found[0], self._text[self._end : found.start()], found.end()
            text = text.lstrip() if self._token == "~}" else text
            if text := text.rstrip() if mark.endswith("~") else text:
                pieces.append(("literal", text))
            if mark == '"' or (not mark and special is _SPECIAL):
                break
            self._token = ""
            pieces.append(self._interpolation() if mark.startswith("${") else ("literal", _unescape(mark)))
        return pieces[0] if len(pieces) == 1 else ("template", *pieces)

    def _interpolation(self) -> Tree:
        self._take()
        tree = self._expression()
        if self._token not in ("}", "~}"):
            raise Unreadable
        return tree

    def _take(self, expected: str | None = None) -> str:
        taken, found = self._token, _TOKEN.match(self._text, self._end)
        if not found or expected not in (None, taken):
            raise Unreadable
        self._token, self._end = found[1], found.end()
        return taken

    def _accept(self, *tokens: str) -> bool:
        return self._token in tokens and bool(self._take())

    def _expression(self) -> Tree:
        tree = self._binary(0)
        if not self._accept("?"):
            return tree
        yes = self._expression()
        self._take(":")
        return ("if", tree, yes, self._expression())

    def _binary(self, lowest: int) -> Tree:
        if self._token in ("-", "!"):
            tree: Tree = ("unary", self._take(), self._binary(len(_LEVELS)))
        else:
            tree = self._steps(self._term())
        while (level := _PRECEDENCE.get(self._token, -1)) >= lowest:
            tree = ("binary", self._take(), tree, self._binary(level + 1))
        return tree

    def _steps(self, tree: Tree, openers: tuple[str, ...] = (".", "[")) -> Tree:
        while self._token in openers:
            if self._take() == ".":
                if (name := self._take()) == "*":  # the old splat takes in only the attributes after it
                    tree = ("splat", tree, self._steps(("name", ITEM), (".",)))
                else:
                    tree = ("get", tree, ("literal", name))
            elif self._accept("*"):
                self._take("]")
                tree = ("splat", tree, self._steps(("name", ITEM)))
            else:
                tree = ("get", tree, self._expression())
                self._take("]")
        return tree

    def _term(self) -> Tree:
        if self._token == '"':
            tree = self.template(_SPECIAL_IN_QUOTES)
            self._take()
            return tree
        if self._token == "<" and (heredoc := _HEREDOC.match(self._text, self._end)):
            self._end = heredoc.end()
            self._take()
            return parse_template(textwrap.dedent(heredoc[3]) if heredoc[1] else heredoc[3])
        token = self._take()
        if token == "(":
            tree = self._expression()
            self._take(")")
            return tree
        if token in ("[", "{"):
            closer = "]" if token == "[" else "}"
            return self._for(closer) if self._accept("for") else self._collection(closer)
        if token[:1].isdecimal() and len(token) < 30:
            return ("literal", int(token) if token.isdecimal() else float(token))
        if not token[:1].isidentifier():
            raise Unreadable
        if self._accept("("):
            return self._call(token)
        return ("literal", _KEYWORDS[token]) if token in _KEYWORDS else ("name", token)

    def _call(self, name: str) -> Tree:
        arguments, expand = [], False
        while not self._accept(")"):
            arguments.append(self._expression())
            expand = self._accept("...")
            self._accept(",")
        return ("call", name, expand, *arguments)

    def _collection(self, closer: str) -> Tree:
        items: list[Tree] = []
        while not self._accept(closer):
            bare, item = self._token.replace("-", "_").isidentifier(), self._expression()
            if closer == "}":
                if not self._accept("=", ":"):
                    raise Unreadable
                item = (("literal", item[1]) if bare and item[0] == "name" else item, self._expression())
            items.append(item)
            self._accept(",")
        return ("list" if closer == "]" else "object", *items)

    def _for(self, closer: str) -> Tree:
        key_name, value_name = "", self._take()
        if self._accept(","):
            key_name, value_name = value_name, self._take()
        self._take("in")
        over = self._expression()
        self._take(":")
        key, value = None, self._expression()
        if closer == "}":
            self._take("=>")
            key, value = value, self._expression()
        grouped = self._accept("...")
        condition = self._expression() if self._accept("if") else ("literal", True)
        self._take(closer)
        return ("for", key_name, value_name, over, key, value, condition, grouped)


def _unescape(mark: str) -> str:
    if mark in _ESCAPES:
        return _ESCAPES[mark]
    if mark.startswith("\\") and len(mark) > 2 and int(mark[2:], 16) < 0x110000:
        return chr(int(mark[2:], 16))
    raise Unreadable
