"""The one reader of YAML, JSON and text, for every command. It never starts Node.

    problems = Problems()
    for document in read_documents(path):           # a tree of Nodes: every value knows its place
        with problems.gathered():
            cloud = structure(document, Cloud)      # a frozen attrs class, or an InputError
    problems.raise_errors()                         # every fault at once

`read_json` is the fast path for large files that a program wrote. It gives plain data and no places.
"""

from hostspread.files.disk import FilePath, make_private, read_text, write_atomically, write_privately
from hostspread.files.documents import parse_documents, read_document, read_documents
from hostspread.files.duplicate_keys import contradictions
from hostspread.files.node import Node
from hostspread.files.plain_json import parse_json, read_json
from hostspread.files.problems import Problems
from hostspread.files.structuring import Check, at_least, between, camel_case, strict_converter, structure

__all__ = [
    "Check",
    "FilePath",
    "Node",
    "Problems",
    "at_least",
    "between",
    "camel_case",
    "contradictions",
    "make_private",
    "parse_documents",
    "parse_json",
    "read_document",
    "read_documents",
    "read_json",
    "read_text",
    "strict_converter",
    "structure",
    "write_atomically",
    "write_privately",
]
