"""Which intrinsic functions each version has. In a version before its own, a function's key is plain data."""

from collections.abc import Callable
from functools import cache, partial

from . import collection_functions as collections
from . import text_functions as texts
from .template import NEWTON, OCATA, PIKE, VERSION_KEY
from .values import Fault, Value, as_text
from .yaql_function import yaql

Function = Callable[[Value], Value]

_ADDED: dict[str, dict[str, Function]] = {
    "2013-05-23": {
        "str_replace": texts.str_replace,
        "list_join": texts.list_join,
        "Fn::Join": texts.list_join,
        "Fn::Split": texts.str_split,
        "Fn::Replace": texts.fn_replace,
        "Fn::Base64": as_text,  # Heat leaves the encoding to Nova's client
        "Fn::Select": collections.fn_select,
        "Fn::MemberListToMap": collections.fn_member_list_to_map,
    },
    "2015-04-30": {"repeat": partial(collections.repeat, may_zip=False), "digest": texts.digest},
    "2015-10-15": {"str_split": texts.str_split},
    "2016-04-08": {"map_merge": collections.map_merge},
    NEWTON: {"yaql": yaql, "map_replace": collections.map_replace},
    OCATA: {"filter": collections.filter_list, "str_replace_strict": partial(texts.str_replace, strict=True)},
    PIKE: {
        "repeat": partial(collections.repeat, may_zip=True),
        "str_replace_vstrict": partial(texts.str_replace, very_strict=True),
        "make_url": texts.make_url,
        "list_concat": collections.list_concat,
        "list_concat_unique": collections.list_concat_unique,
        "contains": collections.contains,
    },
}
_REMOVED = {
    "2014-10-16": {
        "Ref": "get_param or get_resource",
        "Fn::Join": "list_join",
        "Fn::Split": "str_split",
        "Fn::Replace": "str_replace",
        "Fn::Base64": "the text itself",
        "Fn::MemberListToMap": "a json parameter",
        "Fn::ResourceFacade": "resource_facade",
        "Fn::GetAZs": "a parameter",
    },
    "2015-10-15": {"Fn::Select": "a path in get_param or get_attr"},
}


@cache
def pure_functions(version: str) -> dict[str, Function]:
    """The functions that need nothing but their arguments, and those that the version has removed."""
    functions = {name: call for since in _ADDED if since <= version for name, call in _ADDED[since].items()}
    for since, names in _REMOVED.items():
        if since <= version:
            functions |= {name: partial(_removed, name, since, instead) for name, instead in names.items()}
    return functions


def _removed(name: str, since: str, instead: str, _: Value) -> Value:
    raise Fault(f"{name} was removed in {VERSION_KEY} {since}", f"use {instead}", "removed-function")
