"""Puts the typed resources in the construct tree as soon as a program looks there, and no sooner.

The first one loads the bindings, and each takes two round trips to Node: together, most of the time of a
synthesis. Until a look, a resource is plain data, and gives the same JSON.
"""

from collections.abc import Callable
from typing import Any

import jsii
from constructs import Construct, IConstruct, Node

from .cdk import Aspects, TerraformProvider, TerraformStack


class Tree:
    """The constructs of one app."""

    def __init__(self) -> None:
        self._is_seen = False
        self._waiting: list[Callable[[], object]] = []

    def when_seen(self, build: Callable[[], object]) -> None:
        if self._is_seen:
            build()
        else:
            self._waiting.append(build)

    def show(self) -> None:
        """Make every typed resource now, and each later one as it is declared."""
        self._is_seen = True
        waiting, self._waiting = self._waiting, []
        for build in waiting:
            build()


_TREES: dict[str, Tree] = {}


def tree_of(node: Node) -> Tree:
    app: Any = node.root  # one that Node made, as in `Testing.app()`, is a new Python object each time
    return _TREES.setdefault(app.__jsii_ref__.ref, Tree())


# The library's own looks, which pass by `hooks` and so make nothing.


def everything_in(construct: IConstruct) -> list[Construct]:
    return list(jsii.invoke(construct.node, "findAll"))


def children_of(construct: IConstruct) -> list[Construct]:
    return list(jsii.get(construct.node, "children"))


def has_child(construct: IConstruct, id: str) -> bool:
    return jsii.invoke(construct.node, "tryFindChild", [id]) is not None


def remove_child(construct: IConstruct, id: str) -> None:
    jsii.invoke(construct.node, "tryRemoveChild", [id])


def providers_of(stack: TerraformStack) -> list[TerraformProvider]:
    return list(jsii.invoke(stack, "allProviders"))


def has_aspects(construct: IConstruct) -> bool:
    """Whether it, or a construct above it, has any."""
    return any(jsii.sinvoke(Aspects, "of", [scope]).all for scope in construct.node.scopes)
