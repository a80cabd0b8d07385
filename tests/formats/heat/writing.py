"""Writes small templates, and converts them as far as that goes without Node."""

import pytest
import yaml

from hostspread.findings import InputError
from hostspread.formats.conversion import checked
from hostspread.formats.heat.reading import read
from hostspread.formats.inputs import Inputs

SERVER = "openstack_compute_instance_v2"
A_PORT = {"type": "OS::Neutron::Port", "properties": {"network": "private"}}
ITS_ADDRESS = {"get_attr": ["port", "fixed_ips", 0, "ip_address"]}


def write(path, version="wallaby", **sections):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump({"heat_template_version": version, **sections}, sort_keys=False))
    return path


def resource(type_name, **properties):
    return {"type": f"OS::{type_name}" if "." not in type_name else type_name, "properties": properties}


def server(**properties):
    return resource("Nova::Server", **{"image": "linux", "flavor": "m1.small", **properties})


def group(count, member, **properties):
    return resource("Heat::ResourceGroup", count=count, resource_def=member, **properties)


def convert(path, **settings):
    """The plan, and the warnings."""
    inputs = Inputs.read(path, stack_name="test", **settings)
    return checked(read, inputs), inputs.problems.warnings


def refusal(path, **settings):
    with pytest.raises(InputError) as raised:
        convert(path, **settings)
    return raised.value


def rules(findings):
    return [finding.rule for finding in getattr(findings, "findings", findings)]
