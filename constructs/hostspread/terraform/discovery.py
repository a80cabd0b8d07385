"""Finds the deployments in what `check` was pointed at."""

from pathlib import Path

from attrs import evolve

from hostspread.files import read_json
from hostspread.findings import input_error
from hostspread.placement.gaps import gap
from hostspread.terraform.configuration import from_configuration
from hostspread.terraform.deployment import PLAN_IT, Deployment
from hostspread.terraform.plan import is_state_or_plan, parse_plan, read_terraform_json
from hostspread.terraform.planned import from_plan


def read_target(path: Path) -> list[Deployment]:
    """Read `cdktf.out`, a folder of `*.tf.json`, one such file, or a plan."""
    if path.suffix in (".tf", ".tofu") and path.is_file():
        raise input_error(str(path), "this is HCL, which is read through a plan", PLAN_IT)
    if not path.is_dir():
        data = read_terraform_json(path)
        if not data:
            raise input_error(str(path), "the file declares nothing", "check that it is the right file")
        if is_state_or_plan(data):
            return [from_plan(parse_plan(data, str(path)))]
        name = path.resolve().parent.name if path.name == "cdk.tf.json" else path.name
        return [from_configuration(name, {path: data}, path.parent)]
    if folders := [path] if _configurations(path) else _stacks(path):
        return [_read_folder(folder) for folder in folders]
    if _others(path):
        raise input_error(str(path), "the folder holds HCL, which is read through a plan", PLAN_IT)
    fix = "name cdktf.out after `cdktf synth`, a folder of *.tf.json, or a plan"
    raise input_error(str(path), "the folder holds no *.tf.json", fix)


def _stacks(path: Path) -> list[Path]:
    """Synthesis leaves the folders of stacks that are gone, so the manifest says which count."""
    folders = [each for each in sorted((path / "stacks").glob("*")) if _configurations(each)]
    manifest = read_json(path / "manifest.json") if (path / "manifest.json").is_file() else None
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


def _read_folder(folder: Path) -> Deployment:
    files = {path: read_terraform_json(path) for path in _configurations(folder)}
    deployment = from_configuration(folder.resolve().name, files, folder)
    unread = [gap(str(path), "what it holds", "only *.tf.json is read", PLAN_IT) for path in _others(folder)]
    return evolve(deployment, gaps=[*deployment.gaps, *unread])
