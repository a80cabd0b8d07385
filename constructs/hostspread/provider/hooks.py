"""Every method of CDKTF and `constructs` that the library wraps. Each still does all that it did.

They have no hook for these events. Asking each construct at synthesis would cost several calls to Node.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from constructs import Construct, Node

from .cdk import App, Aspects, TerraformStack, Testing
from .dependencies import note_dependencies
from .handover import plain_refusals
from .tree import tree_of

LOOKS: dict[type, list[str]] = {
    Node: ["children", "find_all", "find_child", "try_find_child", "try_remove_child", "lock", "with_"],
    Construct: ["with_"],
    TerraformStack: ["all_providers"],
    Aspects: ["of"],
    Testing: ["render_construct_tree"],
}
"""The ways in which a program can reach the constructs below another, or shut later ones out."""


def install_hooks() -> None:
    _wrap(App, "synth", plain_refusals())
    _wrap(Node, "add_dependency", _noting_dependencies)
    for owner, names in LOOKS.items():
        for name in vars(owner).keys() & names:  # older releases have no `with_`
            _wrap(owner, name, _showing_the_tree)


def _wrap(owner: type, name: str, decorate: Callable[[Any], Any]) -> None:
    member = vars(owner)[name]
    if isinstance(member, property):
        setattr(owner, name, member.getter(decorate(member.fget)))
    elif isinstance(member, classmethod):
        setattr(owner, name, classmethod(decorate(member.__func__)))
    else:
        setattr(owner, name, decorate(member))


def _noting_dependencies(add_dependency: Callable[..., None]) -> Callable[..., None]:
    @wraps(add_dependency)
    def add_and_note(node: Node, *dependencies: object) -> None:
        add_dependency(node, *dependencies)
        note_dependencies(node)

    return add_and_note


def _showing_the_tree(look: Callable[..., object]) -> Callable[..., object]:
    @wraps(look)
    def show_and_look(*arguments: object, **keywords: object) -> object:
        for given in *arguments, *keywords.values():
            if isinstance(given, Node | Construct):
                tree_of(given if isinstance(given, Node) else given.node).show()
        return look(*arguments, **keywords)

    return show_and_look
