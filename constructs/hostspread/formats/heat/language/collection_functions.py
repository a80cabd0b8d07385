"""The intrinsic functions on lists and maps. Each gets its arguments already evaluated."""

import itertools
import json
import math
import re

from . import computed, values
from .computed import Deferred, deferred, hcl, is_computed, shape_of, text_of
from .values import Fault, Value, among, as_list, as_map, same, select, usage


def _counted(arguments: Value) -> Value:
    return values.not_deferred(as_list(arguments), "the number of arguments")


def list_concat(arguments: Value) -> Value:
    lists = [items for items in map(as_list, _counted(arguments)) if items]
    if all(isinstance(items, list) for items in lists):
        return [item for items in lists if isinstance(items, list) for item in items]
    return deferred(f"concat({', '.join(map(hcl, lists))})", like=[computed.item_like(*lists)])


def list_concat_unique(arguments: Value) -> Value:
    items = list_concat(arguments)
    if isinstance(items, list):
        unique = list({repr(item): item for item in items}.values())
        uncertain = [item for item in unique if is_computed(item) and not computed.is_id(item)]
        if all(same(one, other) is not None for one in uncertain for other in unique):
            return unique
    return deferred(f"distinct({hcl(items)})", like=[computed.item_like(items)])


def filter_list(arguments: Value) -> Value:
    match arguments:
        case [_, items] if not items:
            return items
        case [unwanted, items]:
            unwanted, items = as_list(unwanted or []), as_list(items)
        case _:
            raise usage("[VALUES, LIST]")
    if isinstance(unwanted, list) and isinstance(items, list):
        found = [among(item, unwanted) for item in items]
        if None not in found:
            return [item for item, dropped in zip(items, found, strict=True) if not dropped]
    kept = f"[for item in {hcl(items)} : item if !{_contains(hcl(unwanted), 'item')}]"
    return deferred(kept, like=[computed.item_like(items)])


def contains(arguments: Value) -> Value:
    match arguments:
        case [str(part), str(text)]:
            if is_computed(arguments):
                return deferred(f"length(split({hcl(part)}, {hcl(text)})) > 1", like=False)
            return part in text
        case [value, items]:
            items = as_list(items)
            found = among(value, items) if isinstance(items, list) else None
            return deferred(_contains(hcl(items), hcl(value)), like=False) if found is None else found
    raise usage("[VALUE, LIST]")


def _contains(items: str, value: str) -> str:
    """Terraform's `contains` refuses null."""
    return f"anytrue([for other in {items} : other == {value}])"


def map_merge(arguments: Value) -> Value:
    maps = [as_map(entries) for entries in _counted(arguments)]
    if any(isinstance(entries, Deferred) for entries in maps):
        return deferred(f"merge({', '.join(map(hcl, maps))})", like={})
    return {key: item for entries in maps if isinstance(entries, dict) for key, item in entries.items()}


def map_replace(arguments: Value) -> Value:
    match arguments:
        case [entries, dict(tables)] if set(tables) <= {"keys", "values"}:
            entries, keys, items = as_map(entries), as_map(tables.get("keys")), as_map(tables.get("values"))
        case _:
            raise usage("[MAP, {keys: {OLD: NEW}, values: {OLD: NEW}}]")
    if isinstance(entries, Deferred):
        pair = f"try({hcl(keys)}[key], key) => try({hcl(items)}[item], item)"
        return deferred(f"{{for key, item in {hcl(entries)} : {pair}}}", like={})
    replaced = {}
    for key, item in entries.items():
        new = text_of(_looked_up(keys, key) or key)
        if new in replaced or (new != key and new in entries):
            raise Fault(f"renaming {key!r} would collide with another key", "choose another name for it")
        replaced[new] = _looked_up(items, item)
    return replaced


def _looked_up(table: dict[str, Value] | Deferred, value: Value) -> Value:
    """Keys are always text, so only text is ever replaced."""
    if not isinstance(value, str):
        return value
    if isinstance(table, dict) and (value in table or among(value, list(table)) is False):
        return table.get(value, value)
    return deferred(f"try({hcl(table)}[{hcl(value)}], {hcl(value)})")


def repeat(arguments: Value, *, may_zip: bool) -> Value:
    match arguments:
        case {"for_each": dict(loops), "template": template} if loops and "" not in loops:
            zipped = may_zip and arguments.get("permutations", True) is False
        case _:
            raise usage("{for_each: {PLACEHOLDER: LIST}, template: VALUE}")
    lists = [list(items) if isinstance(items, dict) else as_list(items) for items in loops.values()]
    known = [items for items in lists if isinstance(items, list)]
    if len(known) < len(lists):
        return _repeat_at_apply(dict(zip(loops, lists, strict=True)), template, zipped=zipped)
    if zipped and len({len(items) for items in loops.values() if items is not None}) > 1:
        raise Fault("the lists differ in length", "make them equal, or allow permutations")
    for item in itertools.chain(*known):
        if isinstance(item, list | dict | None):
            raise values.expected("text to repeat over", item)
    rounds = len(known[0]) if zipped else math.prod(map(len, known))
    values.hold_size(rounds * (32 + (values.size_of(template) or 0)))
    results, size = [], 0
    for row in zip(*known, strict=False) if zipped else itertools.product(*known):
        replacements = dict(zip(loops, map(text_of, row), strict=True))
        results.append(values.substitute(template, replacements, keys=True))
        values.hold_size(size := size + (values.size_of(results[-1]) or 0))
    return results


def _repeat_at_apply(loops: dict[str, Value], template: Value, *, zipped: bool) -> Value:
    lists = [f"keys({hcl(one)})" if isinstance(shape_of(one), dict) else hcl(one) for one in loops.values()]
    if len(lists) > 1 and not zipped:
        rows = f"setproduct({', '.join(lists)})"
    else:
        rows = f"[for n, _ in {lists[0]} : [{', '.join(f'{items}[n]' for items in lists)}]]"
    row = f"row{hcl(template).count('for row')}"  # an inner repeat must not hide this one's variable
    replacements = {key: computed.text(f"{row}[{n}]") for n, key in enumerate(loops)}
    item = values.substitute(template, replacements, keys=True)
    return deferred(f"[for {row} in {rows} : {hcl(item)}]", like=[computed.item_like([item])])


def fn_select(arguments: Value) -> Value:
    match arguments:
        case [key, str(text)] if is_computed(text):
            return select(deferred(f"jsondecode({hcl(text)})"), [key], "")
        case [key, str(text)] if text:
            try:
                return select(json.loads(text), [key], "")
            except (ValueError, RecursionError):
                raise Fault("the text to select from is not JSON", "give a list, a map or JSON") from None
        case [key, collection]:
            return select(collection, [key], "")
    raise usage("[INDEX, LIST] or [KEY, MAP]")


def fn_member_list_to_map(arguments: Value) -> Value:
    match arguments:
        case [str(key_name), str(value_name), list(lines)] if all(isinstance(line, str) for line in lines):
            found = [re.fullmatch(r"\.member\.(\d+)\.([^=]*)=(.*)", line, re.DOTALL) for line in lines]
        case _:
            raise usage("[KEY_NAME, VALUE_NAME, LIST]")
    fields = {(match[1], match[2]): match[3] for match in found if match}
    return {
        key: fields[number, value_name]
        for (number, name), key in fields.items()
        if name == key_name and (number, value_name) in fields
    }
