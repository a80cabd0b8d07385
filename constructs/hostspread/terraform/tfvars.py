"""The values in a `.tfvars` or `.tfvars.json` file. No message quotes the file, which may hold a password."""

from pathlib import Path
from typing import Any, NoReturn

from hostspread.files import read_json, read_text
from hostspread.findings import InputError, input_error
from hostspread.model.unknown import Unknown
from hostspread.terraform.language.evaluation import Evaluator
from hostspread.terraform.language.syntax import Unreadable, parse_expression, parse_template
from hostspread.terraform.language.values import Failure, NotYet, as_text
from hostspread.terraform.shapes import expect

_WRITE_VALUES = 'write one `name = "value"` on each line, with text in double quotes'


def read_tfvars(path: Path) -> dict[str, Any]:
    """Refuses what Terraform refuses. A value that it takes and we cannot evaluate is `Unknown`."""
    if path.suffix == ".json":
        return dict(expect(read_json(path), dict, str(path)))
    import hcl2  # slow to load, and most folders have no such file
    from lark import Tree, UnexpectedInput

    try:
        (body,) = hcl2.parses_to_tree(read_text(path)).children
    except UnexpectedInput as error:
        fix = f"{_WRITE_VALUES}, and close every quote and bracket above this place"
        raise _bad_syntax(f"{path}:{error.line}", "this is not valid HCL", fix) from None
    options = hcl2.SerializationOptions(with_comments=False, preserve_heredocs=False)
    values: dict[str, Any] = {}
    for entry in body.children:
        place = f"{path}:{entry.meta.line}"
        if entry.data == "block":
            raise _bad_syntax(place, "a file of values cannot hold a block", _WRITE_VALUES)
        if any(entry.find_data("function_call")):
            raise _bad_syntax(place, "a file of values cannot call a function", "write the result itself")
        if entry.data == "attribute":
            alone = hcl2.transform(Tree("start", [Tree("body", [entry])]), discard_comments=True)
            ((name, value),) = hcl2.serialize(alone, serialization_options=options).items()
            if name in values:
                raise input_error(place, f"{name} is set twice", "keep one of the two", rule="duplicate-key")
            values[name] = _evaluated(value, f"{place}: {name}")
    return values


def _evaluated(value: Any, place: str) -> Any:
    """python-hcl2 leaves text as its source, in quotes, and any other expression inside `${}`."""

    def refuse_name(_: str) -> NoReturn:
        raise _bad_syntax(place, "a file of values cannot refer to a name", "put text in double quotes")

    def key_of(source: object) -> str:
        return as_text(_evaluated(source, place) if str(source).startswith(('"', "$", "(")) else source)

    try:
        if isinstance(value, list):
            return [_evaluated(item, place) for item in value]
        if isinstance(value, dict):
            return {key_of(key): _evaluated(item, place) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        parse = parse_template if value.startswith("${") else parse_expression
        return Evaluator(refuse_name).value(parse(value), {})
    except (Unreadable, Failure, NotYet):
        return Unknown(f"the value at {place} cannot be read")


def _bad_syntax(place: str, summary: str, fix: str) -> InputError:
    return input_error(place, summary, fix, rule="bad-syntax")
