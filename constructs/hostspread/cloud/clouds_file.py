"""Finds and reads an entry of clouds.yaml, with its profile and its part of secure.yaml.

No message quotes these files, as any line may hold a password.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from hostspread.files import read_text
from hostspread.findings import InputError, input_error, suggest

Entry = dict[str, Any]


class _TextLoader(yaml.SafeLoader):
    """The provider reads `password: 0123` and `project_name: no` as text."""


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def find_clouds_file() -> Path | None:
    return _find("clouds", os.environ.get("OS_CLIENT_CONFIG_FILE"))


def entry_names() -> list[str]:
    return list(_section(find_clouds_file(), "clouds"))


def read_entry(name: str, region: str | None, *, as_terraform: bool = False) -> Entry:
    """With `as_terraform`, leave out the files that Terraform does not find from a stack's folder."""
    if as_terraform:
        secure, public = (_first(_shared_files(stem)) for stem in ("secure", "clouds-public"))
    else:
        secure, public = _find("secure", os.environ.get("OS_CLIENT_SECURE_FILE")), _find("clouds-public")
    file = find_clouds_file()
    entries, secrets = _section(file, "clouds"), _section(secure, "clouds")
    if name not in entries and name not in secrets and not as_terraform:
        summary = f"{file} has no such entry" if file else "no clouds.yaml was found"
        fix = suggest(name, entries) if entries else "add it, or name another file in OS_CLIENT_CONFIG_FILE"
        raise input_error(f"cloud {name}", summary, fix, rule="no-credentials")
    entry = _merged(_entry(entries.get(name), file), _entry(secrets.get(name), secure))
    if profile := str(entry.pop("profile", "") or entry.pop("cloud", "")):
        known = _section(public, "public-clouds").get(profile)
        entry = _merged(_entry(known or (None if as_terraform else _vendor(profile)), public), entry)
    for each in entry.pop("regions", ()):
        if isinstance(each, dict) and each.get("name") == region:
            entry = _merged(entry, _entry(each.get("values"), file))
    return entry


def _shared_files(stem: str) -> list[Path]:
    folders = Path("~/.config/openstack").expanduser(), Path("/etc/openstack")
    return [folder / f"{stem}.{ending}" for ending in ("yaml", "yml") for folder in folders]


def _find(stem: str, named: str | None = None) -> Path | None:
    """In the provider's order, and then where only the `openstack` command looks."""
    from openstack.config.loader import CONFIG_SEARCH_PATH

    usual = sorted([Path(f"{stem}.yaml"), Path(f"{stem}.yml"), *_shared_files(stem)], key=lambda p: p.suffix)
    folders = [".", *CONFIG_SEARCH_PATH[1:]]
    others = [Path(folder, f"{stem}.{ending}") for folder in folders for ending in ("yaml", "yml", "json")]
    return _first([Path(named or ""), *usual, *others])


def _first(files: Iterable[Path]) -> Path | None:
    found = filter(os.path.isfile, files)  # Path.is_file fails in a folder that is closed to this user
    return next((file.absolute() for file in found), None)


def _vendor(profile: str) -> Entry:
    from openstack.config import vendors

    found = dict(vendors.get_profile(profile) or {})
    return _vendor(found["profile"]) if "profile" in found else found


def _section(file: Path | None, key: str) -> Entry:
    try:
        document = yaml.load(read_text(file), _TextLoader) if file else None
    except (yaml.YAMLError, RecursionError) as error:
        line = f":{mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        summary, fix = "the file is not valid YAML", "check its indentation and quotes"
        raise input_error(f"{file}{line}", summary, fix, rule="no-credentials") from None
    return _mapping(_mapping(document, file).get(key), file)


def _entry(value: object, file: Path | None) -> Entry:
    entry = _settings(value, file)
    if not isinstance(entry.get("regions", []), list):
        raise _misshapen(file)
    return entry | {"auth": _settings(entry.get("auth"), file)}


def _settings(value: object, file: Path | None) -> Entry:
    given = _mapping(value, file).items()
    return {key.replace("-", "_"): each for key, each in given if each not in (None, "")}


def _mapping(value: object, file: Path | None) -> Entry:
    if not isinstance(value, dict | None):
        raise _misshapen(file)
    return {str(key): each for key, each in (value or {}).items()}


def _merged(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> Entry:
    return {**lower, **upper, "auth": lower["auth"] | upper["auth"]}


def _misshapen(file: Path | None) -> InputError:
    fix = "check the indentation: `clouds:` holds the names, each name `auth:`, and that `auth_url:`"
    return input_error(
        str(file), "the file does not have the form of a clouds.yaml", fix, rule="no-credentials"
    )
