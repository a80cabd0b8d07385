"""Rewrites a module's expressions, so that they only compute."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from attrs import field, frozen
from tree_sitter import Node

from hostspread.terraform.boundary import NotRead
from hostspread.terraform.deployment import PLAN_IT
from hostspread.terraform.hcl.file_access import GUARDED, FileAccess
from hostspread.terraform.hcl.files import quoted
from hostspread.terraform.hcl.names import ALL_OF, LATER, STAND_IN, UNKNOWN, name_for
from hostspread.terraform.syntax_tree import Edits, SyntaxTree, descendants

_LET_IN = frozenset(
    """
    abs ceil floor log max min parseint pow signum sum
    chomp endswith format formatlist indent join lower regex regexall replace split startswith strcontains
    strrev substr title trim trimprefix trimspace trimsuffix upper
    alltrue anytrue chunklist coalesce coalescelist compact concat contains distinct element flatten index
    keys length lookup matchkeys merge one range reverse setintersection setproduct setsubtract setunion
    slice sort transpose values zipmap
    base64decode base64encode base64gunzip base64gzip csvdecode jsondecode jsonencode textdecodebase64
    textencodebase64 urldecode urlencode yamldecode yamlencode
    base64sha256 base64sha512 md5 rsadecrypt sha1 sha256 sha512 uuidv5
    abspath basename dirname formatdate plantimestamp timeadd timecmp
    cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets
    can convert ephemeralasnull issensitive nonsensitive sensitive tobool tolist tomap tonumber toset
    tostring try
    list map object optional set tuple
    """.split()  # noqa: SIM905
)
_AFTER_APPLY = re.compile("provider::.*|bcrypt|timestamp|uuid")
# A mock leaves these lists empty where the provider leaves them unknown, and an index into them would fail.
_FILLED_IN = ("external_fixed_ip", "allocation_pool", "attachment", "segments", "binding", "network")
_NEXT_ATTRIBUTE = re.compile(rb"(?:\[[^]\n]*\]|\.\d+|\.\*)?(\.[\w-]+)")
_WORDS_OF_CODE = re.compile(
    rf"\b({'|'.join(GUARDED)}|terraform|data|ephemeral|provider|import|check)".encode()
    + rb'(?=[\s({#]|/[*/]|"[\w\\])'
)


@frozen
class StandIn:
    """A `terraform_data` in place of another provider's block. Only its written values are known."""

    address: str
    repeat: str
    """`count`, `for_each` or nothing."""
    written: Collection[str]

    @property
    def name(self) -> str:
        return name_for(STAND_IN, self.address)

    def value(self, attribute: str) -> str:
        whole = f"terraform_data.{self.name}"
        one = "%s.triggers_replace" if attribute in self.written else "jsondecode(%s.id)"
        match self.repeat:
            case "count":
                return f"[for one in {whole} : {one % 'one'}]"
            case "for_each":
                return f"{{for key, one in {whole} : key => {one % 'one'}}}"
        return one % whole


@frozen
class Rewriter:
    folder: Path
    stand_ins: Mapping[str, StandIn]
    repeated: Collection[str]
    """The other blocks that have a `count` or `for_each`."""
    access: FileAccess
    workspace: str | None
    withheld: set[str] = field(factory=set)
    """Gathers what is left unknown, in words for the user."""

    def __call__(self, tree: SyntaxTree) -> Edits:
        edits = _defused(tree)
        for node in descendants(tree.root):
            if node.type == "function_call":
                edits |= self._call(node, tree)
            elif node.type == "variable_expr":
                edits |= self._reference(node, tree)
        return edits

    def _call(self, call: Node, tree: SyntaxTree) -> Edits:
        name = tree.text(call.children[0]).removeprefix("core::")
        if name in _LET_IN:
            return {}
        if name not in GUARDED and not _AFTER_APPLY.fullmatch(name):
            reason = f"it calls `{name[:60]}`, which is not a function that `check` lets in"
            raise NotRead(self.folder, reason, f"correct the name; or {PLAN_IT}")
        expands = any(part.type == "ellipsis" for each in call.children for part in each.children)
        if name not in GUARDED or expands:
            self.withheld.add(f"{name}()")
            lines = "\n" * tree.text(call).count("\n")
            return {call.byte_range: f"({UNKNOWN}{lines})"}
        self.withheld.add("any file outside the folder")
        before, after = self.access.guarded(name)
        opening = next(each for each in call.children if tree.text(each) == "(")
        return {(call.start_byte, opening.end_byte): before, call.children[-1].byte_range: after}

    def _reference(self, start: Node, tree: SyntaxTree) -> Edits:
        words, end = [tree.text(start)], start
        while len(words) < (3 if words[0] in ("data", "ephemeral") else 2):
            if not end.next_sibling or end.next_sibling.type != "get_attr":
                return {}
            end = end.next_sibling
            words.append(tree.text(end.children[-1]))
        address, span = ".".join(words), (start.start_byte, end.end_byte)
        following = _NEXT_ATTRIBUTE.match(tree.source, end.end_byte)
        attribute = following[1][1:].decode() if following else ""
        if address in ("terraform.workspace", "tofu.workspace"):
            if self.workspace is None:
                self.withheld.add("the workspace, which TF_WORKSPACE can name")
            return {span: UNKNOWN if self.workspace is None else f"({quoted(self.workspace)})"}
        if stand_in := self.stand_ins.get(address):
            if _argument_of(start, tree) == "depends_on":
                return {span: f"terraform_data.{stand_in.name}"}
            self.withheld.add(address)
            return {span: f"({stand_in.value(attribute)})"}
        edits = {}
        if address in self.repeated and _argument_of(start, tree) != "depends_on":
            edits[span] = f"local.{name_for(ALL_OF, address)}"
        if following and attribute in _FILLED_IN and words[-2].startswith("openstack_"):
            edits[following.span(1)] = f"[{LATER}.id]"
        return edits


def _argument_of(node: Node | None, tree: SyntaxTree) -> str:
    """The name of the argument that a node is in."""
    while node and node.type != "attribute":
        node = node.parent
    return tree.text(node.children[0]) if node else ""


def _defused(tree: SyntaxTree) -> Edits:
    """Terraform's parser is not ours. Should it take a text or a comment for code, it must find none there.

    An empty `${""}` within a word changes no text, and is an error anywhere else.
    """
    edits: Edits = {}
    for word in _WORDS_OF_CODE.finditer(tree.source):
        node = tree.root.descendant_for_byte_range(word.start(), word.start() + 1)
        if not node or node.type not in ("identifier", "heredoc_identifier"):
            edits[word.start(), word.start() + 1] = word[1][:1].decode() + '${""}'
    return edits
