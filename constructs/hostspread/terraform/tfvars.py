"""The values in a `.tfvars` or `.tfvars.json` file. No message quotes the file, which may hold a password."""

from pathlib import Path
from typing import Any, NoReturn

from hostspread.files import read_json, read_text
from hostspread.findings import InputError, input_error
from hostspread.model.unknown import Unknown
from hostspread.terraform.json_shapes import expect
from hostspread.terraform.language.evaluation import constant
from hostspread.terraform.syntax_tree import SyntaxTree, descendants, entries, line_of

_WRITE_VALUES = 'write one `name = "value"` on each line, with text in double quotes'


def automatic_tfvars(folder: Path) -> list[Path]:
    """The files that Terraform loads by itself, in its order."""
    first = [folder / "terraform.tfvars", folder / "terraform.tfvars.json"]
    later = sorted([*folder.glob("*.auto.tfvars"), *folder.glob("*.auto.tfvars.json")])
    return [path for path in (*first, *later) if path.is_symlink() or path.is_file()]


def read_tfvars(path: Path) -> dict[str, Any]:
    """Refuses what Terraform refuses. A value that it takes and we cannot evaluate is `Unknown`."""
    if path.suffix == ".json":
        return dict(expect(read_json(path), dict, str(path)))
    tree = SyntaxTree(read_text(path) + "\n")
    if line := tree.error_line():
        fix = f"{_WRITE_VALUES}, and close every quote and bracket"
        raise _bad_syntax(f"{path}:{line}", "this is not valid HCL", fix)
    values: dict[str, Any] = {}
    for entry in entries(tree.root):
        place = f"{path}:{line_of(entry)}"
        if entry.type == "block":
            raise _bad_syntax(place, "a file of values cannot hold a block", _WRITE_VALUES)
        if any(node.type == "function_call" for node in descendants(entry)):
            raise _bad_syntax(place, "a file of values cannot call a function", "write the result itself")
        if (name := tree.text(entry.children[0])) in values:
            raise input_error(place, f"{name} is set twice", "keep one of the two", rule="duplicate-key")
        values[name] = _evaluated(tree.text(entry.children[-1]), f"{place}: {name}")
    if any(node.type == "object" for node in tree.root.children):
        raise _bad_syntax(str(path), "the values are within braces", "remove them, or name it *.tfvars.json")
    return values


def _evaluated(source: str, place: str) -> Any:
    def refuse_name(_: str) -> NoReturn:
        raise _bad_syntax(place, "a file of values cannot refer to a name", "put text in double quotes")

    return constant(source, Unknown(f"the value at {place} cannot be read"), refuse_name)


def _bad_syntax(place: str, summary: str, fix: str) -> InputError:
    return input_error(place, summary, fix, rule="bad-syntax")
