"""Finds the deployments in what `check` was pointed at."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from attrs import evolve

from hostspread.files import read_json
from hostspread.findings import input_error, not_known
from hostspread.model.inventory import Inventory
from hostspread.terraform.boundary import Boundary, NotRead
from hostspread.terraform.configuration import from_configuration
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.plan import is_state_or_plan, parse_plan, read_terraform_json
from hostspread.terraform.sources import NO_VARIABLES, Variables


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
        return [_or_unknown(each.resolve().name, partial(read, each)) for each in folders]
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
    if others and (shutil.which(program) or not configurations):
        from hostspread.terraform.hcl import evaluate  # slow to load

        return evaluate(folder, program, variables, inventory)
    target.require(configurations)
    files = {path: read_terraform_json(path) for path in configurations}
    deployment = from_configuration(folder.resolve().name, files, folder, variables)
    reason, fix = (
        f"HCL is read by {program}, which is not on PATH",
        "install it, or name another with --terraform",
    )
    unread = [not_known(str(path), "what it holds", reason, fix) for path in others]
    return evolve(deployment, unread=[*deployment.unread, *unread])
