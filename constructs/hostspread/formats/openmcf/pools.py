"""Which instances stand in for each other. Manifests have no pools, so their groups and names must tell."""

from collections import defaultdict

from hostspread.formats.openmcf.graph import Graph
from hostspread.formats.openmcf.kinds.compute import Instance
from hostspread.formats.openmcf.manifests import Manifest
from hostspread.formats.openmcf.references import Made
from hostspread.model.intent import POOL
from hostspread.model.siblings import numbering

_SEPARATORS = "-", "_", "."


def pool_names(graph: Graph) -> dict[Manifest, str]:
    """Each instance that has a peer, with the name of their pool."""
    pools: dict[str, list[Manifest]] = defaultdict(list)
    for manifest in graph.labels:
        if isinstance(manifest.spec, Instance) and (name := _pool_name(graph, manifest, manifest.spec)):
            pools[name].append(manifest)
    return {member: name for name, members in pools.items() if len(members) > 1 for member in members}


def _pool_name(graph: Graph, manifest: Manifest, spec: Instance) -> str | None:
    if POOL in spec.metadata:
        return None
    if spec.server_group_id:  # a group from elsewhere has members that these files do not show
        source = graph.sources[spec.server_group_id]
        return graph.labels[source.manifest] if isinstance(source, Made) else None
    numbered = numbering(manifest.name)
    if not numbered or numbered.after:
        return None
    stem = numbered.before[:-1] if numbered.before.endswith(_SEPARATORS) else numbered.before
    if not stem or stem.endswith(_SEPARATORS) or stem[-1].isdigit():  # a version or an address, such as 1.2
        return None
    return "/".join(filter(None, [manifest.metadata.env, stem]))
