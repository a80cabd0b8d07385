"""Where a construct stands in its stack, and the names that follow from that."""

import os
import warnings
from typing import cast

from attrs import frozen
from constructs import Construct

from hostspread.findings import Finding, InputError, input_error
from hostspread.model.addresses import label_of

from .cdk import Annotations, TerraformStack
from .engine import refuse_mixing
from .handover import Handover
from .hooks import install_hooks
from .ledger import Ledger, Path
from .mistakes import without_tokens

install_hooks()


@frozen(kw_only=True, eq=False)
class Site:
    """A construct's position. Addresses come from its ids alone; names in the cloud, from its first ids."""

    scope: Construct
    ledger: Ledger
    place: str
    """The construct's path, for messages."""
    history: tuple[Path, ...]
    """Its ids below the stack, as they have been over time, oldest first."""

    @property
    def first_path(self) -> Path:
        return self.history[0]

    @property
    def cloud_name(self) -> str:
        """The default name in the cloud. Stacks may share a project, so it starts with the stack's."""
        return "-".join([self.ledger.stack_name, *self.first_path])

    def labels(self, part: str = "") -> list[str]:
        """Terraform's names for a part of this construct, oldest first; the last is today's."""
        labels = (label_of(path, part) for path in self.history)
        return list(reversed(dict.fromkeys(reversed(list(labels)))))

    def refusal(self, summary: str, fix: str) -> InputError:
        return input_error(self.place, without_tokens(summary), without_tokens(fix), rule="bad-argument")

    def warn(self, rule: str, summary: str, fix: str) -> None:
        finding = Finding(rule=rule, severity="warning", summary=summary, fix=fix, place=self.place)
        self.ledger.warnings.append(finding)
        self.announce(finding)

    def announce(self, finding: Finding) -> None:
        """Annotate the construct, for `cdktf` to print. Run any other way, Python prints the warnings."""
        annotations = Annotations.of(self.scope)
        (annotations.add_info if finding.severity == "info" else annotations.add_warning)(str(finding))
        if finding.severity != "info" and "CDKTF_OUTDIR" not in os.environ:
            warnings.warn_explicit(str(finding), UserWarning, "hostspread", 0, module="hostspread")

    def child(self, scope: Construct, id: str) -> "Site":
        """The site of a construct directly below this one."""
        path = (*self.history[-1], id)
        self.ledger.paths.add(path)
        history = tuple(self.ledger.history(path))
        _SITES[scope] = Site(scope=scope, ledger=self.ledger, place=f"{self.place}/{id}", history=history)
        return _SITES[scope]


_SITES: dict[Construct, Site] = {}


def site_of(scope: Construct) -> Site:
    """The site of any construct in any stack."""
    refuse_mixing()
    if isinstance(scope, Construct) and scope in _SITES:
        return _SITES[scope]
    if isinstance(scope, TerraformStack):
        ledger = Ledger(scope)
        Handover(ledger)
        _SITES[scope] = Site(scope=scope, ledger=ledger, place=scope.node.path, history=((),))
        return _SITES[scope]
    node = scope.node if isinstance(scope, Construct) else None
    if node is None or node.scope is None:
        raise input_error(
            None,
            f"the scope is {type(scope).__name__}, which is not inside a stack",
            'pass a stack first, such as OpenStackStack(app, "prod"), or a construct within one',
            rule="bad-argument",
        )
    return site_of(cast(Construct, node.scope)).child(scope, node.id)
