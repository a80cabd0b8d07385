"""No roll loses a write or the quorum of a real etcd cluster.

`test_a_plain_apply_is_seen_to_do_harm`, among the lab's tests, shows that the same checks can fail.
"""

import pytest

from tests.roll.chaos import FAULTS, TROUBLES, VALUES, Case, Chaos
from tests.support.etcd import etcd_cluster

CHANGES = list(VALUES)


def test_a_sick_member_and_a_killed_terraform(project, proxy, tmp_path):
    with etcd_cluster(project, tmp_path, balancer=True) as cluster:
        chaos = Chaos(cluster, proxy)
        [printed] = chaos.survive(Case("image", "sick member", seed=5))
        assert (
            "  1. openstack_compute_instance_v2.db-2 is rebuilt" in printed
        )  # though it is last in its chain
        assert printed.count("drained from") == printed.count("ONLINE in load balancer") == 3

        creation = {"method": "POST", "path": "/servers$"}
        stopped, *_, last = chaos.survive(Case("user_data", "kill terraform", at=creation))
        assert "killed by signal 9" in stopped and "Not changed: " in stopped
        assert "which is in no state file" in last


def test_a_host_that_dies_between_two_steps(project, proxy, tmp_path):
    with etcd_cluster(project, tmp_path) as cluster:
        Chaos(cluster, proxy).survive(Case("flavor", "dead host", seed=5))


@pytest.mark.long
@pytest.mark.parametrize("cluster_number", range(8))
def test_each_trouble_at_a_seeded_moment(project, proxy, tmp_path, cluster_number):
    size = 5 if cluster_number % 4 == 0 else 3
    with etcd_cluster(project, tmp_path, size, balancer=cluster_number % 3 == 0) as cluster:
        chaos = Chaos(cluster, proxy)
        for number, trouble in enumerate(TROUBLES):
            chaos.survive(Case(CHANGES[(number + cluster_number) % 3], trouble, 10 * cluster_number + number))


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS)
def test_an_api_fault_at_each_kind_of_request(project, proxy, tmp_path, fault):
    with etcd_cluster(project, tmp_path, balancer=True) as cluster:
        Chaos(cluster, proxy).survive(Case("user_data", fault))
