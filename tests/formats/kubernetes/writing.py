"""Small manifests to vary, and what reading them gives."""

from pathlib import Path

import yaml
from attrs import frozen

from hostspread import InputError
from hostspread.files import parse_documents
from hostspread.formats.conversion import checked
from hostspread.formats.inputs import Inputs
from hostspread.formats.kubernetes.reading import read
from hostspread.formats.kubernetes.schema import PREFERRED, REQUIRED

SAMPLE = Path(__file__).parent / "samples" / "shop.yaml"
PARAMETERS = {"flavor": "m1.small", "image": "linux", "network": "private", "zones": "az1,az2,az3"}
FLAGS = [f"-p{name}={value}" for name, value in PARAMETERS.items()]
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"


def selector(*apps):
    return {"matchExpressions": [{"key": "app", "operator": "In", "values": list(apps or ["web"])}]}


def term(key, *apps, weight=None, **fields):
    plain = {"topologyKey": key, "labelSelector": selector(*apps)} | fields
    return {"weight": weight, "podAffinityTerm": plain} if weight else plain


def spread(key, when="DoNotSchedule", *apps, **fields):
    return term(key, *apps, maxSkew=1, whenUnsatisfiable=when) | fields


def workload(name="web", replicas=3, *, apart=(), together=(), spreads=(), nodes=None, spec=None, **pod):
    def by_strength(terms):
        return {
            REQUIRED: [one for one in terms if "weight" not in one],
            PREFERRED: [one for one in terms if "weight" in one],
        }

    affinity = {"podAntiAffinity": by_strength(apart), "podAffinity": by_strength(together)}
    pod |= {"affinity": affinity | {"nodeAffinity": nodes}, "topologySpreadConstraints": list(spreads)}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    return {
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": {"name": name},
        "spec": {"replicas": replicas, "template": template} | (spec or {}),
    }


@frozen
class Outcome:
    pools: dict
    findings: list
    """The errors, or else the warnings."""

    @property
    def rules(self):
        return [finding.rule for finding in self.findings]

    def placement(self, name="web"):
        pool = self.pools[name]
        return pool.group and pool.group.policy, " ".join(pool.zones)


def convert(*documents, **parameters):
    text = documents[0] if isinstance(documents[0], str) else yaml.safe_dump_all(documents)
    try:
        nodes = tuple(parse_documents(text, "in.yaml", keep_repeats=True))
        inputs = Inputs(files=(), documents=nodes, stack_name="test", parameters=PARAMETERS | parameters)
        pools = {pool.workload.name: pool for pool in checked(read, inputs)}
    except InputError as error:
        return Outcome({}, list(error.findings))
    return Outcome(pools, [one for one in inputs.problems.warnings if one.severity == "warning"])
