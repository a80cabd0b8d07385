"""One apply's resources in one form, whether they were read from a configuration, a plan or a state."""

from collections.abc import Callable, Collection, Mapping, Sequence

from attrs import field, frozen

from hostspread.findings import Finding
from hostspread.terraform.gate import Gate
from hostspread.terraform.resource import Resource

PLAN_IT = "run `terraform plan -out plan.bin`, then `terraform show -json plan.bin > plan.json`; check that"


@frozen(kw_only=True, eq=False)
class Deployment:
    name: str
    planned: bool
    """Whether the actions are Terraform's. A configuration does not know what exists, and says `create`."""
    resources: Sequence[Resource]
    """A plan includes, as `no-op`, the data sources that were read and whatever `-target` left out."""
    dependencies: Callable[[], Mapping[str, Collection[str]]] = dict
    """Works out what each node waits for. Resources are nodes under their addresses, among others."""
    drift: Sequence[Resource] = ()
    """What changed in the cloud since the last apply."""
    unread: Sequence[Finding] = ()
    """The parts that could not be read."""
    destination: tuple[str, ...] = ()
    """The provider's settings that choose a cloud and a project. Equal for stacks that share a project."""
    cloud: str | None = None
    """The entry of clouds.yaml that a plan's provider names."""
    region: str | None = None
    changed_outputs: Sequence[str] = ()
    gate: Gate = field(factory=Gate)
    """Its own resources are not among the others."""
