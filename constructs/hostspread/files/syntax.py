"""Words libyaml's errors. No message quotes the file, as a broken line may hold a password."""

import re

import yaml

from hostspread.files.limits import MAX_DEPTH
from hostspread.findings import InputError, input_error

QUOTE_IT = "if this is text, put it in quotes"
RENDER_IT = "if this is a template, render it first, as `helm template` does"
RETYPE_IT = "web pages put these in: retype the line's spaces"
# Where YAML wants a space, and would take this one for a letter: in the indentation, or after a key.
STRAY_NO_BREAK_SPACE = re.compile(r"^[ -]*+([\w./-]+: *)?\xa0", re.MULTILINE)

_TEMPLATE_MARK = re.compile(r"\{[{%]")


def syntax_error(error: yaml.YAMLError, text: str, file: str) -> InputError:
    if not (isinstance(error, yaml.MarkedYAMLError) and error.problem_mark):
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        summary = "not valid YAML: it holds a control character"
        return input_error(f"{file}:{line}", summary, "check that it is a text file", rule="bad-syntax")
    line, column = error.problem_mark.line + 1, error.problem_mark.column + 1
    if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may meet its own limit before ours
        return too_deep(f"{file}:{line}")
    started = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    cause = f"{error.problem} {error.context or ''}{started}".strip()
    so_far = text.split("\n", line)[:line]
    if text.startswith("\t", error.problem_mark.index):
        cause, fix = "a tab is used to indent", "indent with spaces"
    elif stray := STRAY_NO_BREAK_SPACE.search("\n".join(so_far)):
        number = text.count("\n", 0, stray.start()) + 1
        fix = f"line {number} holds a no-break space; {RETYPE_IT}"
    elif so_far[-1].startswith("```"):
        cause, fix = "this is a Markdown code fence", "remove the lines that start with ```"
    elif "alias" in cause:
        cause, fix = "a value that starts with `*` is an alias", f"fill in any placeholder; {QUOTE_IT}"
    elif any(map(_TEMPLATE_MARK.search, so_far[-2:])):
        fix = f"{RENDER_IT}; {QUOTE_IT}"
    else:
        fix = f"check the indentation, and the line above; {QUOTE_IT}"
    return input_error(f"{file}:{line}:{column}", f"not valid YAML: {cause}", fix, rule="bad-syntax")


def too_deep(place: str) -> InputError:
    summary = f"values are nested deeper than the limit of {MAX_DEPTH}"
    return input_error(place, summary, "flatten them", rule="too-deep")
