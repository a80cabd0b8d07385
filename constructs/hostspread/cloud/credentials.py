"""Settles the cloud, region, interface and kind of login by the rules of Terraform's provider.

openstacksdk has other rules, so left to itself it may read one project or region while Terraform changes
another. What only openstacksdk understands, such as `interface:`, counts where the provider finds nothing.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen

from hostspread.cloud.clouds_file import Entry, entry_names, find_clouds_file, read_entry
from hostspread.findings import InputError, input_error

TLS_FILES = "cacert", "cert", "key"
"""Each is a path, or the PEM text itself."""

_USER = "username", "user_id", "user_domain_id", "user_domain_name"
_APPLICATION = "application_credential_id", "application_credential_name", "application_credential_secret"
_AUTH = (
    *("auth_url", "token", "password", *_USER, *_APPLICATION),
    *("project_id", "project_name", "project_domain_id", "project_domain_name"),
    *("domain_id", "domain_name", "default_domain", "system_scope"),
)
_OTHER_NAMES = {"project_id": "tenant_id", "project_name": "tenant_name", "token": "auth_token"}
_SETTLED = {
    *(*_AUTH, *_OTHER_NAMES.values(), *TLS_FILES),
    *("auth", "auth_type", "cloud", "region_name", "interface", "endpoint_type", "verify", "insecure"),
}
_PROVIDER_LOGINS = "password", "token", "applicationcredential"


@frozen(kw_only=True)
class Credentials:
    cloud: str | None
    """The entry of clouds.yaml. None if the `OS_*` variables say everything."""
    region: str | None
    """None stands for the first in the cloud's catalog."""
    interface: str
    insecure: bool
    auth_type: str
    """The kind of login, by keystoneauth's name for it."""
    auth: Mapping[str, str] = field(repr=False)
    tls_files: Mapping[str, str] = field(repr=False)
    other_settings: Mapping[str, Any] = field(repr=False)
    """For openstacksdk alone, such as `api_timeout`."""
    filled_from: tuple[str, ...]
    """The variables that fill gaps in the entry."""
    for_terraform: Mapping[str, str] = field(repr=False)
    """The variables with which a Terraform in another folder comes to the same result."""


def has_credentials(cloud: str | None) -> bool:
    return bool(cloud or _variable("cloud") or _variable("auth_url"))


def known_cloud(name: str | None) -> str | None:
    """The name, if it is an entry of clouds.yaml here. A plan may have been made on another machine."""
    return name if name and name in entry_names() else None


def settle(cloud: str | None = None, region: str | None = None) -> Credentials:
    """`cloud` and `region` count as the provider's arguments of those names do: above any variable."""
    require_sdk()
    cloud, region = cloud or _variable("cloud") or _only_entry(), region or _variable("region_name")
    entry = read_entry(cloud, region) if cloud else _variables_as_entry()
    found = _found_by_provider(entry["auth"], in_entry=bool(cloud))
    given = found if _is_enough(found) else _found_by_sdk(entry) | found
    if "auth_url" not in given:
        summary = "the entry has no auth_url" if cloud else "no credentials were given"
        raise _unusable(
            cloud, summary, "name an entry of clouds.yaml with --os-cloud, or set the OS_* variables"
        )
    auth_type, auth = _login(cloud, given, str(entry.get("auth_type", "password")))
    region = region or entry.get("region_name")
    interface, insecure = _interface(cloud, entry), _insecure(entry)
    tls_files = {
        key: _located(str(value)) for key in TLS_FILES if (value := _variable(key) or entry.get(key))
    }

    seen = read_entry(cloud, region, as_terraform=True) if cloud else {"auth": {}}
    settled = given | tls_files | {"region_name": region}
    unseen = {key: value for key, value in settled.items() if value != (seen | seen["auth"]).get(key)}
    unseen |= {"cloud": cloud, "endpoint_type": interface if interface != "public" else None}
    unseen |= {"insecure": "true" if insecure and not _insecure(seen) else None}
    return Credentials(
        cloud=cloud,
        region=region,
        interface=interface,
        insecure=insecure,
        auth_type=auth_type,
        auth=auth,
        tls_files=tls_files,
        other_settings={key: each for key, each in (entry | entry["auth"]).items() if key not in _SETTLED},
        filled_from=tuple(f"OS_{key.upper()}" for key in found if cloud and key not in entry["auth"]),
        for_terraform={f"OS_{key.upper()}": str(value) for key, value in unseen.items() if value},
    )


def provider_variables(cloud: str | None, region: str | None = None) -> dict[str, str]:
    """What to add to Terraform's environment, so that it logs in as `connect` does. It may hold secrets."""
    require_sdk()
    file = find_clouds_file()
    settled = settle(cloud, region).for_terraform if has_credentials(cloud) or _only_entry() else {}
    return {**settled, "OS_CLIENT_CONFIG_FILE": str(file)} if file else dict(settled)


def require_sdk() -> None:
    try:
        import openstack.connection  # noqa: F401
    except ImportError:
        summary, fix = "reading a cloud needs openstacksdk", "pip install 'hostspread[cloud]'"
        raise input_error(None, summary, fix, rule="missing-extra") from None


def _variable(key: str) -> str | None:
    return os.environ.get(f"OS_{key.upper()}") or None


def _only_entry() -> str | None:
    names = [] if _variable("auth_url") else entry_names()
    return names[0] if len(names) == 1 else None


def _variables_as_entry() -> Entry:
    """openstacksdk reads braces in any setting but a secret as a template, and fails on a stray one."""
    named = {
        name[3:].lower(): value for name, value in os.environ.items() if name.startswith("OS_") and value
    }
    plain = {key: value for key, value in named.items() if "secret" in key or not {"{", "}"} & set(value)}
    return plain | {"auth": {}}


def _found_by_provider(auth: Entry, *, in_entry: bool) -> dict[str, str]:
    """Variables fill an entry's gaps. Which of two names wins depends on whether there is an entry."""
    found = {}
    for key in _AUTH:
        names = [key, _OTHER_NAMES.get(key, key)]
        if in_entry == (key == "token"):
            names.reverse()
        if value := auth.get(key) or _variable(names[0]) or _variable(names[1]):
            found[key] = str(value)
    return found


def _is_enough(found: Mapping[str, str]) -> bool:
    """Whether the provider can log in to a project with this alone."""
    has_project = "token" in found or "application_credential_secret" in found
    return "auth_url" in found and (has_project or ("password" in found and bool(_scope(found))))


def _found_by_sdk(entry: Entry) -> dict[str, str]:
    """Old names, and settings that stand beside `auth:` and not in it."""
    flat = entry | entry["auth"]
    return {key: str(value) for key in _AUTH if (value := flat.get(key) or flat.get(_OTHER_NAMES.get(key)))}


def _login(cloud: str | None, given: Mapping[str, str], auth_type: str) -> tuple[str, dict[str, str]]:
    """The provider goes by what is there: a token, or else a password, or else an application credential."""
    is_application = any(key in given for key in _APPLICATION)
    auth = {"auth_url": given["auth_url"]} | ({} if is_application else _scope(given))
    if "token" in given:
        return "token", auth | {"token": given["token"]}
    if auth_type.removeprefix("v2").removeprefix("v3") not in _PROVIDER_LOGINS:  # such as single sign-on
        return auth_type, auth | _only(given, "username", "password")
    if "password" in given and (user := _user(given)):
        return "password", auth | user | _only(given, "password")
    if "application_credential_secret" in given:
        if "application_credential_id" in given:
            return "v3applicationcredential", auth | _only(given, *_APPLICATION[::2])
        if "application_credential_name" in given and (user := _user(given)):
            return "v3applicationcredential", auth | user | _only(given, *_APPLICATION)
    fix = (
        "set OS_USERNAME and OS_PASSWORD, or OS_APPLICATION_CREDENTIAL_ID and "
        "OS_APPLICATION_CREDENTIAL_SECRET, or OS_TOKEN; or write them in the entry of clouds.yaml"
    )
    raise _unusable(cloud, "the credentials have no whole login", fix)


def _user(given: Mapping[str, str]) -> dict[str, str]:
    if "username" in given and "user_id" not in given:
        return _only(given, "username") | _domain(given, "user")
    return _only(given, "user_id")


def _scope(given: Mapping[str, str]) -> dict[str, str]:
    if "project_id" in given:
        return _only(given, "project_id")
    if "project_name" in given:
        return _only(given, "project_name") | _domain(given, "project")
    if "system_scope" in given:
        return {"system_scope": "all"}
    return _only(given, "domain_id") or _only(given, "domain_name")


def _domain(given: Mapping[str, str], owner: str) -> dict[str, str]:
    for kind in ("id", "name"):
        if value := given.get(f"{owner}_domain_{kind}") or given.get(f"domain_{kind}"):
            return {f"{owner}_domain_{kind}": value}
    return {f"{owner}_domain_id": given.get("default_domain", "default")}


def _only(given: Mapping[str, str], *keys: str) -> dict[str, str]:
    return {key: given[key] for key in keys if key in given}


def _interface(cloud: str | None, entry: Entry) -> str:
    """The provider reads only OS_ENDPOINT_TYPE, so the others are passed on in that."""
    named = _variable("endpoint_type") or entry.get("endpoint_type") or entry.get("interface")
    interface = str(named or _variable("interface") or "public").removesuffix("URL")
    if interface not in ("public", "internal", "admin"):
        fix = "set OS_ENDPOINT_TYPE, OS_INTERFACE or `interface:` to public, internal or admin"
        raise _unusable(cloud, f"{interface!r} is not an interface", fix)
    return interface


def _insecure(entry: Entry) -> bool:
    if chosen := _variable("insecure"):
        return _is_true(chosen)
    return _is_true(entry.get("insecure")) or str(entry.get("verify")).lower() in ("false", "no", "n", "off")


def _is_true(value: object) -> bool:
    return str(value).lower() in ("1", "t", "true", "yes", "on")


def _located(file_or_text: str) -> str:
    return file_or_text if is_pem(file_or_text) else str(Path(file_or_text).expanduser().absolute())


def is_pem(text: str) -> bool:
    return "-----BEGIN " in text


def _unusable(cloud: str | None, summary: str, fix: str) -> InputError:
    return input_error(cloud and f"cloud {cloud}", summary, fix, rule="no-credentials")
