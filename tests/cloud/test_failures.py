"""A cloud that fails now and then, or for good."""

import pytest
from openstack.exceptions import ServiceDisabledException

from hostspread import CloudUnavailable, audit, take_inventory
from hostspread.cloud.api import Api
from hostspread.cloud.connection import connect
from hostspread.cloud.errors import NoService, NotFound, Unavailable, as_cloud_errors
from hostspread.cloud.nova import Nova

GROUP = {"server_group": {"name": "apart", "policy": "anti-affinity"}}


@pytest.fixture
def cloud(proxy, monkeypatch, pauses):
    for name, value in proxy.env.items():
        monkeypatch.setenv(name, value)
    return proxy


def refusal(function):
    with pytest.raises(CloudUnavailable) as raised:
        function()
    return raised.value.findings[0]


def test_each_kind_of_request_outlasts_each_passing_failure(cloud):
    audit()
    kinds = {request.kind for request in cloud.log}
    assert any("tokens" in kind for kind in kinds) and len(kinds) >= 4  # login, discovery and two lists
    for failures in ("429", "500", "503"), ("page", "empty", "drop"):
        cloud.clear()
        faults = [
            cloud.inject(failure, kind=f"^{kind}$", nth=nth)
            for kind in kinds
            for nth, failure in enumerate(failures, 1)
        ]
        assert audit().complete and all(fault.hits for fault in faults)


def test_a_lasting_failure_is_a_clear_error_with_its_own_advice(cloud):
    for failure, where, rule, advice in [
        ("429", {"path": "/servers"}, "cloud-error", "wait, and try again"),
        ("503", {"path": "/servers"}, "cloud-error", "tell the operator"),
        ("page", {"path": "/servers"}, "cloud-error", "maintenance page"),
        ("empty", {"service": "nova"}, "cloud-error", "maintenance page"),
        ("page", {"service": "keystone"}, "cloud-error", "maintenance page"),
        ("drop", {"path": "/servers"}, "cloud-unreachable", "the service is down"),
    ]:
        cloud.clear()
        cloud.inject(failure, times=None, **where)
        finding = refusal(audit)
        assert finding.rule == rule and advice in finding.fix, finding
    cloud.clear()
    cloud.inject("empty", times=None, path="/flavors")
    assert "/flavors/detail is empty" in refusal(take_inventory).summary


def test_an_audit_says_that_it_could_not_read_the_load_balancers(cloud):
    cloud.inject("503", times=None, service="octavia")
    [finding] = audit().findings
    assert (finding.rule, finding.severity) == ("limited-view", "warning")
    assert "the list of load balancers failed" in finding.details[0]


def test_a_hang_ends_at_the_time_limit(cloud):
    with connect() as connection:
        nova = Nova(connection)
        nova.project()
        connection.session.timeout = 0.05
        cloud.inject("hang", times=None, service="nova")
        with pytest.raises(Unavailable, match="timed out"):
            nova.project()
    assert len([request for request in cloud.log if request.failure == "hang"]) > 1


def test_a_post_is_sent_again_only_if_it_was_surely_not_carried_out(cloud, project):
    with connect() as connection:
        api = Api(connection)
        cloud.inject("429", service="nova", method="POST")
        assert api.send("compute", "POST", "/os-server-groups", GROUP)["server_group"]["name"] == "apart"
        for failure in "503", "drop", "page":
            cloud.inject(failure, service="nova", method="POST", after=True)
            with pytest.raises(Unavailable):
                api.send("compute", "POST", "/os-server-groups", GROUP)
        with pytest.raises(Unavailable, match="has no 'servers'"):
            api.get("compute", "/os-server-groups")["servers"]
        assert Nova(connection).find("0" * 32) is None
    assert len(list(project.cloud.compute.server_groups())) == 4


@pytest.mark.parametrize(
    ("service", "path", "words"),
    [
        ("compute", "/servers/gone", "Instance gone could not be found"),
        ("network", "/ports/gone", "Port gone could not be found"),
        ("block_storage", "/volumes/gone", "Volume gone could not be found"),
        ("load_balancer", "/lbaas/pools/gone", "Pool gone not found"),
    ],
)
def test_a_refusal_keeps_the_words_of_its_service(cloud, service, path, words):
    with connect() as connection, pytest.raises(NotFound, match=words):
        Api(connection).get(service, path)


def test_a_service_that_the_cloud_lacks_is_not_taken_for_bad_credentials():
    with pytest.raises(NoService), as_cloud_errors():
        raise ServiceDisabledException("not present in the service catalog")
