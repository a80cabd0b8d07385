"""Small configurations to vary, and what reading one says."""

from pathlib import Path

import yaml

from hostspread import InputError
from hostspread.files import parse_documents
from hostspread.formats.conversion import checked
from hostspread.formats.deckhouse.reading import read
from hostspread.formats.inputs import Inputs

SAMPLE = Path(__file__).parent / "samples" / "standard.yaml"
_, _WHOLE, _ = yaml.safe_load_all(SAMPLE.read_text())
PASSWORD, PODS = _WHOLE["provider"]["password"], "10.111.0.0/16"
PARAMETERS = {"prefix": "kube", "podSubnetCIDR": PODS}
MACHINE = {"flavorName": "m1.small", "imageName": "linux"}

_OWN = {"externalNetworkName": "public", "internalNetworkCIDR": "10.0.0.0/24"}
SECTIONS = {
    "Standard": _OWN | {"internalNetworkDNSServers": []},
    "StandardWithNoRouter": _OWN,
    "Simple": {"externalNetworkName": "public"},
    "SimpleWithInternalNetwork": {"externalNetworkName": "public", "internalSubnetName": "inside"},
}


def masters(machine=None, **fields):
    return {
        "replicas": 1,
        "volumeTypeMap": {"az1": "ssd"},
        "instanceClass": MACHINE | (machine or {}),
    } | fields


def group(machine=None, **fields):
    machine = MACHINE | {"mainNetwork": "kube"} | (machine or {})
    return {"name": "front", "replicas": 1, "instanceClass": machine} | fields


def config(layout="Standard", section=None, **fields):
    document = {key: _WHOLE[key] for key in ("apiVersion", "kind", "provider", "sshPublicKey")}
    document |= {"layout": layout, layout[0].lower() + layout[1:]: SECTIONS[layout] | (section or {})}
    fields = ({"sshAllowList": []} if layout.startswith("Standard") else {}) | fields
    return yaml.safe_dump(document | {"masterNodeGroup": masters()} | fields, sort_keys=False)


def findings(text, **parameters):
    """The errors, or else the warnings."""
    try:
        documents = tuple(parse_documents(text, "in.yaml"))
        inputs = Inputs(files=(), documents=documents, stack_name="test", parameters=PARAMETERS | parameters)
        checked(read, inputs)
    except InputError as error:
        return list(error.findings)
    return [finding for finding in inputs.problems.warnings if finding.severity == "warning"]
