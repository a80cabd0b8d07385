"""OpenMCF (now Planton) manifests: each is one cloud resource, and they refer to each other by name."""

from hostspread.formats.inputs import Inputs, limit_servers
from hostspread.formats.openmcf.graph import Graph, link_up
from hostspread.formats.openmcf.manifests import read_manifest


def read(inputs: Inputs) -> Graph:
    """Check every manifest, and work out what refers to what."""
    servers = [document for document in inputs.documents if document.text_at("kind") == "OpenStackInstance"]
    if servers:
        limit_servers(len(servers), servers[-1])
    manifests, broken = [], []
    for document in inputs.documents:
        manifest = None
        with inputs.problems.gathered():
            manifest = read_manifest(document, inputs.problems)
        if manifest:
            manifests.append(manifest)
        else:
            broken.append(document)
    return link_up(manifests, broken, inputs)
