"""Credentials mean the same to us as to the provider."""

import json
import os
import random
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address
from pathlib import Path

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.credentials import provider_variables, settle
from hostspread.cloud.nova import Nova
from hostspread.findings import CloudUnavailable, InputError
from tests.lab.layout import REGION
from tests.support.commands import hostspread
from tests.support.project import new_project
from tests.support.terraform import Terraform

LOGIN = {"auth_url": "http://keystone.invalid/v3", "username": "me", "password": "pw", "project_id": "1"}
WHO_AND_WHERE = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
data "openstack_identity_auth_scope_v3" "me" { name = "me" }
data "openstack_compute_availability_zones_v2" "all" {}
output "project" { value = data.openstack_identity_auth_scope_v3.me.project_id }
"""


@pytest.fixture
def given(tmp_path, monkeypatch):
    """Sets the entry `mine`, if there is one, and the variables, in place of the last call's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OS_CLIENT_SECURE_FILE")
    (tmp_path / "secure.yaml").touch()

    def give(entry, **variables):
        for name in [name for name in os.environ if name.startswith("OS_")]:
            monkeypatch.delenv(name)
        text = (
            entry if isinstance(entry, str) else yaml.safe_dump({"clouds": {"mine": entry} if entry else {}})
        )
        (tmp_path / "clouds.yaml").write_text(text)
        for key, value in (variables | ({"cloud": "mine"} if entry else {})).items():
            monkeypatch.setenv(f"OS_{key.upper()}", value)

    return give


def test_the_variable_names_the_region_above_the_entry(given):
    given({"auth": LOGIN, "region_name": "A"}, region_name="B")
    assert settle().region == "B" and settle(region="C").region == "C"
    given({"auth": LOGIN, "regions": ["A", {"name": "B", "values": {"auth": {"project_id": "2"}}}]})
    assert settle().region is None and settle(region="B").auth["project_id"] == "2"


def test_terraform_gets_what_it_would_not_find_and_nothing_that_would_reach_its_other_clouds(given):
    entry = {"auth": LOGIN, "region_name": "A"}
    given(entry)
    usual = {"OS_CLOUD": "mine", "OS_CLIENT_CONFIG_FILE": str(Path("clouds.yaml").absolute())}
    assert provider_variables(None) == usual
    given(entry | {"auth": LOGIN | {"password": ""}, "interface": "internal", "cacert": "ca.pem"})
    Path("secure.yaml").write_text("clouds: {mine: {auth: {password: hunter2}}}")
    added = {
        "OS_ENDPOINT_TYPE": "internal",
        "OS_CACERT": str(Path.cwd() / "ca.pem"),
        "OS_PASSWORD": "hunter2",
    }
    assert provider_variables(None) == usual | added
    assert "hunter2" not in repr(settle())


@pytest.mark.parametrize("password", ["0123", "1_000", "1e3", "no", "2024-01-01", "12:30", "a{b}"])
def test_a_value_is_the_text_that_was_typed(given, password):
    given(f"clouds:\n  mine:\n    auth:\n      auth_url: x\n      username: me\n      password: {password}\n")
    assert settle().auth["password"] == password


def test_variables_decide_about_certificates_above_the_entry(given):
    given({"auth": LOGIN, "cacert": "/entry.pem", "verify": False}, cacert="/variable.pem", insecure="false")
    assert settle().tls_files == {"cacert": "/variable.pem"} and not settle().insecure
    with pytest.raises(InputError, match="OS_CACERT"), connect():
        pass
    given({"auth": LOGIN, "verify": False})
    assert settle().insecure


def test_a_certificate_may_be_a_file_or_its_text(given, pauses, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    builder = builder.add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
    )
    pem = builder.sign(key, SHA256()).public_bytes(Encoding.PEM)
    Path("ca.pem").write_bytes(pem)
    Path("key.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("ca.pem", "key.pem")
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as site:  # it answers everything with 501
        site.socket = context.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, daemon=True).start()

        def failure(kind, **variables):
            given({"auth": LOGIN | {"auth_url": f"https://127.0.0.1:{site.server_port}/v3"}}, **variables)
            with pytest.raises(kind) as raised, connect():
                pass
            return str(raised.value)

        assert "CERTIFICATE_VERIFY_FAILED" in failure(InputError)
        for trust in {"cacert": "ca.pem"}, {"cacert": pem.decode()}, {"insecure": "1"}:
            assert "CERTIFICATE" not in failure(CloudUnavailable, **trust)
        site.shutdown()


def combinations(project, other, count):
    """Ways to give credentials, whole or not, each as an entry and variables."""
    rng, cloud = random.Random(1), project.cloud
    user, url = cloud.current_user_id, project.env["OS_AUTH_URL"]
    other.admin.identity.assign_project_role_to_user(other.id, user, other.admin.identity.find_role("member"))
    made = cloud.identity.create_application_credential(user, "generated")
    by_name, secret = {"username": project.name}, {"application_credential_secret": made.secret}
    password = {"password": project.env["OS_PASSWORD"]}
    logins = [by_name | password] * 2 + [{"user_id": user} | password, {"token": cloud.auth_token}]
    logins += [secret | {"application_credential_id": made.id}] * 2
    logins += [secret | by_name | {"application_credential_name": made.name}]
    choices = [
        [{"auth_url": each} for each in (url, f"{url}/", url.removesuffix("/v3"))],
        logins,
        [{}] * 12 + logins,
        [{"project_name": project.name}, {"project_id": project.id}] * 2 + [{}, {"system_scope": "true"}],
        [{}] * 4 + [{"project_id": other.id}, {"tenant_name": other.name}, {"tenant_id": other.id}],
        [{}, {"domain_name": "Default"}, {"default_domain": "default"}]
        + [{"user_domain_name": "Default", "project_domain_id": "default"}] * 3,
    ]
    places = [{}, {"region_name": REGION}] * 4 + [{"region_name": "Nowhere"}, {"interface": "internal"}]
    in_entry = [{"regions": ["Nowhere", REGION]}, {"auth_type": "v3applicationcredential"}, {"verify": False}]
    in_variables = [{"endpoint_type": "internalURL"}, {"auth_type": "password"}, {"note": "{"}]
    for _ in range(count):
        entry = {"auth": {}} | rng.choice(places + in_entry) if rng.random() < 0.6 else None
        variables = {"allow_reauth": "false"} | rng.choice(places + in_variables)
        for options in choices:
            for key, value in rng.choice(options).items():
                (entry["auth"] if entry and rng.random() < 0.7 else variables)[key] = value
        yield entry, variables


def our_project():
    """Its id, or None after a message."""
    try:
        with connect() as connection:
            Nova(connection).servers()
            assert place_of(connection).region == REGION
            return place_of(connection).project_id
    except InputError:
        return None


@pytest.mark.parametrize("count", [8, pytest.param(200, marks=pytest.mark.long)])
def test_whatever_the_provider_accepts_leads_us_to_the_same_project(project, given, tmp_path, count):
    (tmp_path / "main.tf").write_text(WHO_AND_WHERE)
    terraform, accepted = Terraform(tmp_path), 0
    with new_project(project.lab) as other:
        for entry, variables in combinations(project, other, count):
            given(entry, **variables)
            ours = our_project()
            plan = terraform.run("plan", "-json", status=None)
            if plan.status == 0:
                accepted += 1
                outputs = terraform.plan()["output_changes"]
                assert ours == outputs["project"]["after"], json.dumps([entry, variables])
            elif ours:
                ours_started = Terraform(tmp_path, provider_variables(None)).run("plan", status=None)
                assert "No suitable endpoint" not in ours_started.output, json.dumps([entry, variables])
        given(None)
    print(f"the provider accepted {accepted} of {count}")
    assert accepted >= count // 3


def test_a_refused_login_names_the_variables_that_filled_the_entry(project, given):
    auth = {"auth_url": project.env["OS_AUTH_URL"], "username": project.name, "project_id": project.id}
    given({"auth": auth}, password="of another cloud")
    with pytest.raises(InputError, match="check the entry, and OS_PASSWORD"), connect():
        pass


def test_reports_name_the_project_and_the_region(project, given, tmp_path):
    made = project.cloud.identity.create_application_credential(project.cloud.current_user_id, "reports")
    login = {"application_credential_id": made.id, "application_credential_secret": made.secret}
    given(None, auth_url=project.env["OS_AUTH_URL"], **login)
    (tmp_path / "plan.json").write_text('{"format_version": "1.2", "planned_values": {}}')
    for command in ["audit"], ["guard", "plan.json"], ["servers", "--format=ssh"], ["repair"], ["inventory"]:
        assert f"project {project.name}, region {REGION}" in hostspread(*command).stdout
