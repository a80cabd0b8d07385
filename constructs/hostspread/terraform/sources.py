"""Gathers the blocks of one module from its `*.tf.json` files, and gives its variables their values."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import field, frozen

from hostspread.findings import input_error, suggest
from hostspread.model.unknown import Unknown
from hostspread.terraform.boundary import Boundary
from hostspread.terraform.json_shapes import expect
from hostspread.terraform.language.evaluation import Evaluator, constant
from hostspread.terraform.language.syntax import Tree, parse_expression
from hostspread.terraform.language.values import Failure, NotYet, as_bool, as_number, as_set, as_text
from hostspread.terraform.tfvars import automatic_tfvars, read_tfvars

LABELS = {
    **dict.fromkeys(("resource", "data", "ephemeral", "action"), 2),
    **dict.fromkeys(("provider", "module", "variable", "output", "check"), 1),
    **dict.fromkeys(("terraform", "language", "locals", "moved", "import", "removed"), 0),
}
"""Each kind of block, and the number of its labels."""
_PREFIXES = {"resource": (), "data": ("data",), "variable": ("var",), "module": ("module",)}
_SCALARS = {"string": as_text, "number": as_number, "bool": as_bool}


@frozen
class Block:
    body: Any
    place: str


@frozen
class Variables:
    """What the user gives on the command line."""

    values: Mapping[str, str] = field(factory=dict)
    files: Sequence[Path] = ()

    def options(self) -> list[str]:
        """For a Terraform that runs in another folder."""
        files = [f"-var-file={path.absolute()}" for path in self.files]
        return [*files, *(f"-var={name}={value}" for name, value in self.values.items())]


NO_VARIABLES = Variables()


def gather(files: Mapping[Path, Any]) -> dict[str, Block]:
    """Blocks by the name that refers to them, such as `TYPE.NAME`, `var.a` or `local.b`."""
    blocks: dict[str, Block] = {}
    for path in in_order_of_loading(files):
        for name, body in _declared(files[path], str(path)):
            if name not in blocks:
                blocks[name] = Block(body, str(path))
            elif _overrides(path):
                whole = body if name.startswith("local.") else blocks[name].body | body
                blocks[name] = Block(whole, str(path))
            else:
                summary = f"{name} is also declared in {blocks[name].place}"
                raise input_error(f"{path}: {name}", summary, "rename one of the two", rule="duplicate-key")
    return blocks


def variables(blocks: Mapping[str, Block], folder: Path, given: Variables) -> dict[str, Any]:
    """As Terraform does: the default, `TF_VAR_`, the `tfvars` files that load by themselves, then `given`."""
    declared = {name[4:]: block.body for name, block in blocks.items() if name.startswith("var.")}
    values = {name: body["default"] for name, body in declared.items() if "default" in body}

    def read(name: str, text: str) -> Any:
        if name not in declared:
            fix = suggest(name, declared) if declared else "leave it out"
            raise input_error("--var", f"the configuration has no variable {name!r}", fix)
        if "(" not in str(declared[name].get("type")):
            return text
        unknown = Unknown("a variable's value cannot be read")
        return constant(text, unknown, lambda _: unknown)

    for name in declared:
        if (text := os.environ.get(f"TF_VAR_{name}")) is not None:
            values[name] = read(name, text)
    automatic = automatic_tfvars(folder)
    Boundary.around(folder).require(path for path in automatic if path.is_symlink())
    for path in (*automatic, *given.files):
        values |= read_tfvars(path)
    values |= {name: read(name, text) for name, text in given.values.items()}
    return {name: _value(name, body, values) for name, body in declared.items()}


def labelled(value: Any, labels: int, place: str) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """The labels and body of each block. At any level, a list of objects may stand for one."""
    for item in value if isinstance(value, list) else [value]:
        if not labels:
            yield [], expect(item, dict, place)
            continue
        for label, inner in expect(item, dict, place).items():
            if label != "//":
                for others, body in labelled(inner, labels - 1, f"{place}.{label}"):
                    yield [label, *others], body


def _declared(data: Any, file: str) -> Iterator[tuple[str, Any]]:
    for _, root in labelled(data, 0, file):
        for kind, value in root.items():
            place = f"{file}: {kind}"
            if kind == "locals":
                for _, body in labelled(value, 0, place):
                    yield from ((f"local.{name}", item) for name, item in body.items() if name != "//")
            elif kind in _PREFIXES:
                for labels, body in labelled(value, LABELS[kind], place):
                    yield ".".join([*_PREFIXES[kind], *labels]), body
            elif kind != "//":
                require_block_kind(kind, file)


def require_block_kind(kind: str, file: str) -> None:
    if kind not in LABELS:
        summary = f"{kind[:60]!r} is not a block of a Terraform configuration"
        raise input_error(file, summary, suggest(kind[:60], LABELS), rule="unknown-key")


def in_order_of_loading(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (_overrides(path), path))


def _overrides(path: Path) -> bool:
    return bool(re.search(r"(^|_)override\.(tf|tofu)(\.json)?$", path.name))


def _value(name: str, body: dict[str, Any], values: Mapping[str, Any]) -> Any:
    if name not in values:
        return Unknown(f"var.{name} has no value", fix=f"pass --var {name}=VALUE, or set TF_VAR_{name}")
    try:
        return _conform(values[name], parse_expression(str(body.get("type", "any"))))
    except NotYet as error:
        return error.unknown
    except Failure:
        return Unknown(f"var.{name} does not suit its type")


def _conform(value: Any, kind: Tree) -> Any:
    """Convert a value to a declared type, and fill in its optional attributes."""
    match kind, value:
        case ("call", "optional", _, inner, default), None:
            return _conform(Evaluator(Unknown).value(default, {}), inner)
        case _, None:
            return None
        case ("call", "optional", _, inner, *_), _:
            return _conform(value, inner)
        case ("name", name), _ if name in _SCALARS:
            return _SCALARS[name](value)
        case ("call", "set", _, inner), list():
            return as_set([_conform(item, inner) for item in value])
        case ("call", "list", _, inner), list():
            return [_conform(item, inner) for item in value]
        case ("call", "map", _, inner), dict():
            return {key: _conform(item, inner) for key, item in value.items()}
        case ("call", "object", _, ("object", *fields)), dict():
            return {key[1]: _conform(value.get(key[1]), inner) for key, inner in fields}
    return value
