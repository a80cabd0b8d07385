import pytest

from tests.lab.layout import OPTIONAL
from tests.lab.ovn import running_switch
from tests.support.project import new_project


@pytest.fixture(scope="session")
def switch():
    with running_switch() as switch:
        yield switch


@pytest.fixture(scope="session")
def lab(own_lab, switch):
    """Here, the lab's Neutron writes to a real OVN."""
    with own_lab(switch.topology(), without=set(OPTIONAL) - {"cinder"}) as lab:
        yield lab


@pytest.fixture
def deploy_network(project):
    """Applies a stack's ports and security rules, which are all that packets meet."""

    def deploy(stack):
        kinds = "openstack_networking_port_v2", "openstack_networking_secgroup_rule_v2"
        targets = [f"-target={kind}.{label}" for kind in kinds for label in stack.resources(kind)]
        project.terraform(stack.folder).apply(*targets)

    return deploy


@pytest.fixture(scope="module")
def module_project(lab):
    with new_project(lab) as project:
        yield project
