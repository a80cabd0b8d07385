"""The fault proxy."""

import pytest
from keystoneauth1.exceptions import ConnectionError as NoReply
from openstack.connection import Connection

from tests.support.terraform import Terraform

NETWORK = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
resource "openstack_networking_network_v2" "it" {
  name = "it"
}
"""


def test_terraform_goes_through_it_and_a_reply_can_be_lost(project, proxy, tmp_path):
    (tmp_path / "main.tf").write_text(NETWORK)
    fault = proxy.inject("500", method="POST", path="networks", agent="Terraform", after=True)
    assert "Unexpected API Error" in Terraform(tmp_path, proxy.env).apply(status=1).output
    assert fault.hits == 1
    assert project.leftovers() == ["network it"]
    kinds = {request.kind for request in proxy.requests(method="POST")}
    assert kinds == {"keystone POST /v3/auth/tokens", "neutron POST /v2.0/networks"}


def test_each_failure_strikes_only_the_chosen_requests(project, proxy):
    auth = project.cloud.config.get_auth_args() | {"auth_url": proxy.env["OS_AUTH_URL"]}
    compute = Connection(auth=auth).compute

    def ask(**options):
        return compute.get("/servers", connect_retries=0, status_code_retries=0, **options)

    for failure in "429", "500", "503":
        proxy.inject(failure, service="nova", path="/servers$", nth=2, times=2)
        assert [ask().status_code for _ in range(4)] == [200, int(failure), int(failure), 200]
    proxy.inject("page", path="/servers")
    assert (ask().headers["Content-Type"], ask().json()) == ("text/html", {"servers": []})
    proxy.inject("empty", path="/servers")
    assert ask().json() == {}
    for failure, error in ("drop", "aborted"), ("hang", "timed out"):
        proxy.inject(failure, path="/servers", times=None)
        with pytest.raises(NoReply, match=error):
            ask(timeout=0.5 if failure == "hang" else None)
        proxy.clear()

    calls = []
    proxy.inject(lambda: calls.append("called"), path="/servers")
    assert (ask().status_code, calls) == (200, ["called"])
    assert len(proxy.requests(path="/servers")) == 18
