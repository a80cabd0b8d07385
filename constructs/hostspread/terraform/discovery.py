"""Finds the deployments in what `check` was pointed at."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from hostspread.files import read_json
from hostspread.findings import Finding, input_error, new_finding, not_known
from hostspread.model.inventory import Inventory
from hostspread.terraform.boundary import Boundary, NotRead
from hostspread.terraform.configuration import from_configuration
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.plan import is_state_or_plan, parse_plan, read_terraform_json
from hostspread.terraform.sources import NO_VARIABLES, Variables, labelled

_DESTINATION = "cloud", "auth_url", "region", "tenant_id", "tenant_name", "application_credential_id"


def read_target(
    path: Path,
    variables: Variables = NO_VARIABLES,
    program: str = "terraform",
    inventory: Inventory | None = None,
) -> list[Deployment]:
    """Read `cdktf.out`, a folder of Terraform files, one `*.tf.json`, or a plan."""
    if path.suffix in (".tf", ".tofu") and path.is_file():
        raise input_error(str(path), "HCL is read a folder at a time", f"name its folder, {path.parent}")
    if not path.is_dir():
        data = read_terraform_json(path)
        if not data:
            raise input_error(str(path), "the file declares nothing", "check that it is the right file")
        if not is_state_or_plan(data):
            name = path.resolve().parent.name if path.name == "cdk.tf.json" else path.name
            return [
                _or_unknown(name, partial(from_configuration, name, {path: data}, path.parent, variables))
            ]
        if variables != NO_VARIABLES:
            raise input_error(str(path), "a plan has its variables already", "leave out --var and --var-file")
        return [parse_plan(data, str(path))]
    if folders := [path] if _configurations(path) or _others(path) else _stacks(path):
        read = partial(_read_folder, Boundary.around(path), variables, program, inventory)
        first, *others = (_or_unknown(each.resolve().name, partial(read, each)) for each in folders)
        return [evolve(first, unread=[*first.unread, *_not_listed(path, folders)]), *others]
    fix = "name cdktf.out after `cdktf synth`, a folder of Terraform files, or a plan"
    raise input_error(str(path), "the folder holds no *.tf or *.tf.json", fix)


def _or_unknown(name: str, read: Callable[[], Deployment]) -> Deployment:
    try:
        return read()
    except NotRead as refusal:
        return Deployment(name=name, planned=False, resources=(), unread=[refusal.finding])


def _stacks(path: Path) -> list[Path]:
    """Synthesis leaves the folders of stacks that are gone, so the manifest says which count."""
    if not Boundary.around(path).holds(path / "stacks"):
        return []
    folders = [each for each in sorted((path / "stacks").glob("*")) if _configurations(each)]
    listing = path / "manifest.json"
    manifest = read_json(listing) if Boundary.around(path).holds(listing) and listing.is_file() else None
    if isinstance(manifest, dict) and isinstance(names := manifest.get("stacks"), dict):
        if missing := sorted(names.keys() - {folder.name for folder in folders}):
            summary = "the manifest lists a stack with no *.tf.json"
            raise input_error(str(path / "stacks" / missing[0]), summary, "run `cdktf synth` again")
        return [folder for folder in folders if folder.name in names]
    return folders


def _not_listed(path: Path, folders: list[Path]) -> Iterator[Finding]:
    if folders != [path]:
        for folder in sorted((path / "stacks").glob("*")):
            if folder not in folders and _configurations(folder):
                summary = "this stack was not checked, because the last synthesis did not write it"
                fix = "check it by its own folder, or delete the folder if the stack is gone"
                yield new_finding("stack-not-checked", summary, fix, str(folder))


def _destination(files: Iterable[Any]) -> tuple[str, ...]:
    settings: set[str] = set()
    for file in files:
        for (name,), provider in labelled(file.get("provider") or {}, 1, "provider"):
            if name == "openstack" and not provider.get("alias"):
                settings.update(f"{key}={provider[key]}" for key in _DESTINATION if provider.get(key))
    return tuple(sorted(settings))


def _configurations(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.tf.json")) if not path.name.startswith(".")]


def _others(folder: Path) -> list[Path]:
    """The files that Terraform or OpenTofu would load besides."""
    return sorted(path for ending in ("tf", "tofu", "tofu.json") for path in folder.glob(f"[!.]*.{ending}"))


def _read_folder(
    target: Boundary, variables: Variables, program: str, inventory: Inventory | None, folder: Path
) -> Deployment:
    """JSON alone needs no Terraform. Beside HCL, it is still read where there is none."""
    target.require([folder])
    others, configurations = _others(folder), _configurations(folder)
    target.require(configurations)
    files = {path: read_terraform_json(path) for path in configurations}
    if others and (shutil.which(program) or not configurations):
        from hostspread.terraform.hcl import evaluate  # slow to load

        deployment = evaluate(folder, program, variables, inventory)
        return evolve(deployment, destination=_destination(files.values()))
    deployment = from_configuration(folder.resolve().name, files, folder, variables)
    reason, fix = (
        f"HCL is read by {program}, which is not on PATH",
        "install it, or name another with --terraform",
    )
    unread = [not_known(str(path), "what it holds", reason, fix) for path in others]
    return evolve(deployment, unread=[*deployment.unread, *unread], destination=_destination(files.values()))
