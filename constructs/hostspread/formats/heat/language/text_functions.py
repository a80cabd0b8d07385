"""The intrinsic functions that give or take text. Each gets its arguments already evaluated."""

import hashlib
import re
from collections.abc import Callable
from urllib.parse import quote, quote_plus, urlunsplit

from hostspread.findings import suggest

from . import computed
from .collection_functions import list_concat
from .computed import Deferred, deferred, hcl, is_computed, text_of
from .values import Fault, Value, as_index, as_list, as_text, expected, hold_size, json_text, too_late, usage

_DIGESTS_AT_APPLY = ("md5", "sha1", "sha256", "sha512")
_URL_PARTS = ("scheme", "username", "password", "host", "port", "path", "query", "fragment")


def printed(value: Value) -> str:
    """A value as it is inserted in text: null as nothing, and lists and maps as JSON."""
    if isinstance(computed.shape_of(value), list | dict):
        return json_text(value)
    return "" if value is None else text_of(value)


def str_replace(arguments: Value, *, strict: bool = False, very_strict: bool = False) -> str:
    match arguments:
        case {"template": template, "params": dict(params)}:
            template = as_text(template)
        case {"template": _, "params": Deferred()}:
            raise too_late("the set of keys to replace")
        case _:
            raise usage("{template: TEXT, params: {KEY: VALUE}}")
    if "" in params or is_computed(list(params)):
        raise Fault("a key to replace is empty, or is known only at apply", "write each key as plain text")
    if very_strict and (empty := [key for key, value in params.items() if value in (None, "", [], {})]):
        raise Fault(f"the value for {', '.join(empty)} is empty", "give one, or use str_replace_strict")
    values = {key: printed(params[key]) for key in sorted(params, key=lambda key: (-len(key), key))}
    unused = dict.fromkeys(values)
    result = "".join(
        _replace_at_apply(piece, values) if is_computed(piece) else _replace(piece, values, unused)
        for piece in computed.pieces(template)
    )
    if (strict or very_strict) and unused and not is_computed(template):
        raise Fault(f"the template does not hold {', '.join(unused)}", "remove the key, or use str_replace")
    return result


def _replace(text: str, values: dict[str, str], unused: dict[str, None]) -> str:
    """Each key cuts up what the longer keys left, so inserted text is never searched."""
    parts: list[tuple[str, bool]] = [(text, False)]
    for key in (key for key in values if key in text):
        cut: list[tuple[str, bool]] = []
        for part, inserted in parts:
            first, *rest = [part] if inserted else part.split(key)
            cut.append((first, inserted))
            for after in rest:
                cut += [(values[key], True), (after, False)]
                unused.pop(key, None)
        parts = cut
    hold_size(sum(len(part) for part, _ in parts))
    return "".join(part for part, _ in parts)


def _replace_at_apply(token: str, values: dict[str, str]) -> str:
    expression = "part"
    for key in reversed([key for key in values if computed.may_hold(token, key)]):
        expression = f"join({hcl(values[key])}, [for part in split({hcl(key)}, part) : {expression}])"
    return token if expression == "part" else computed.text(f"[for part in [{hcl(token)}] : {expression}][0]")


def fn_replace(arguments: Value) -> str:
    match arguments:
        case [params, template]:
            return str_replace({"params": params, "template": template})
    raise usage("[{KEY: VALUE}, TEXT]")


def list_join(arguments: Value) -> str:
    match arguments:
        case [delimiter, first, *others]:
            delimiter, lists = as_text(delimiter), [as_list(items or []) for items in (first, *others)]
        case _:
            raise usage("[DELIMITER, LIST]")
    for items in lists:
        if isinstance(items, list) and any(isinstance(item, int | float) for item in items):
            raise Fault("list_join does not take numbers or booleans", "quote it, or use str_replace")
    texts = list_concat([list(map(printed, items)) if isinstance(items, list) else items for items in lists])
    if isinstance(texts, Deferred):
        each = printed(deferred("item", like=computed.item_like(texts)))
        return computed.text(f"join({hcl(delimiter)}, [for item in {hcl(texts)} : {hcl(each)}])")
    hold_size(len(delimiter) * len(texts))
    return str(delimiter.join(texts))


def str_split(arguments: Value) -> Value:
    match arguments:
        case [_, None, *_]:
            return None
        case [delimiter, text, *rest] if delimiter and len(rest) <= 1:
            delimiter, text = as_text(delimiter), as_text(text)
        case _:
            raise usage("[DELIMITER, TEXT] or [DELIMITER, TEXT, INDEX]")
    index = as_index(rest[0]) if rest else None
    if rest and index is None and not is_computed(rest):
        raise expected("a whole number as the index", rest[0])
    if is_computed(arguments):
        parts = f"split({hcl(delimiter)}, {hcl(text)})"
        if index is not None and index < 0:
            return computed.text(f"reverse({parts})[{-index - 1}]")
        return computed.text(f"{parts}[{hcl(rest[0])}]") if rest else deferred(parts, like=[""])
    items = text.split(delimiter)
    if index is not None and not -len(items) <= index < len(items):
        raise Fault(f"the index {index} is out of range", f"give an index from 0 to {len(items) - 1}")
    return items if index is None else items[index]


def digest(arguments: Value) -> str:
    match arguments:
        case [str(algorithm), text]:
            algorithm, text = algorithm.lower(), as_text(text)
        case _:
            raise usage("[ALGORITHM, TEXT]")
    fixed_length = sorted(name for name in hashlib.algorithms_guaranteed if not name.startswith("shake"))
    allowed = _DIGESTS_AT_APPLY if is_computed(text) else fixed_length
    if algorithm not in allowed:
        when = " of a value known only at apply" if is_computed(text) else ""
        raise Fault(f"there is no such digest{when}", suggest(algorithm[:200], allowed))
    if is_computed(text):
        return computed.text(f"{algorithm}({hcl(text)})")
    try:
        return hashlib.new(algorithm, text.encode("latin-1"), usedforsecurity=False).hexdigest()
    except UnicodeEncodeError:
        raise Fault("Heat takes a digest of Latin-1 text only", "remove the other characters") from None


def make_url(arguments: Value) -> str:
    if not isinstance(arguments, dict):
        raise usage("{scheme: TEXT, host: TEXT, path: TEXT}")
    if unknown := [key for key in arguments if key not in _URL_PARTS]:
        raise Fault(f"{unknown[0]!r} is not a part of a URL", suggest(unknown[0][:200], _URL_PARTS))
    scheme, user, password, host, path, fragment = (
        as_text(arguments.get(key, "")) for key in _URL_PARTS if key not in ("port", "query")
    )
    port, query = printed(arguments.get("port")), arguments.get("query", {})
    if port and not is_computed(port) and not 0 < (as_index(port) or 0) <= 65535:
        raise Fault("the port is not a number from 1 to 65535", "give a port in that range, or leave it out")
    if ":" in scheme and not is_computed(scheme):
        raise Fault("the scheme holds a colon", "remove it")
    if not isinstance(query, dict):
        raise too_late("the query") if isinstance(query, Deferred) else expected("a map as the query", query)
    login = _quoted(user, "") + (f":{_quoted(password, '')}" if password else "")
    authority = (f"{login}@" if login else "") + _host(host) + (f":{port}" if port else "")
    pairs = ("=".join(_quoted(text_of(part), "/", quote_plus) for part in pair) for pair in query.items())
    if path and is_computed(first := computed.pieces(path)[0]):
        path = "/" + computed.text(f'trimprefix({hcl(first)}, "/")') + path[len(first) :]
    return urlunsplit((scheme, authority, _quoted(path, "/"), "&".join(pairs), _quoted(fragment, "/")))


def _host(host: str) -> str:
    if is_computed(host):
        bare = f'trim({hcl(host)}, "[]")'
        return computed.text(f'format(length(split(":", {bare})) > 1 ? "[%s]" : "%s", {bare})')
    host = quote(re.sub(r"^\[(.*)\]$", r"\1", host), safe=":")
    return f"[{host}]" if ":" in host else host


def _quoted(text: str, safe: str, encode: Callable[[str, str], str] = quote) -> str:
    def at_apply(token: str) -> str:
        encoded = f"urlencode({hcl(token)})"
        encoded = f'replace({encoded}, "+", "%20")' if encode is quote else encoded
        return computed.text(f'replace({encoded}, "%2F", "/")' if safe else encoded)

    return "".join(
        at_apply(piece) if is_computed(piece) else encode(piece, safe) for piece in computed.pieces(text)
    )
