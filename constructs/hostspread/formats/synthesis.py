"""Makes a whole CDKTF app of some files, and writes it only once all of it has been made."""

import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from hostspread.files import write_atomically
from hostspread.findings import InputError
from hostspread.formats.conversion import built, checked
from hostspread.formats.inputs import Inputs
from hostspread.formats.recognition import TITLES, Format, recognise


def default_stack_name(files: Sequence[str]) -> str:
    """A file's or folder's own name. Several files take their folder's, so adding one keeps the state."""
    common = Path(os.path.commonpath([os.path.abspath(file) for file in files]))  # noqa: PTH100
    name = common.name if os.path.isdir(common) else common.stem  # noqa: PTH112
    return re.sub(r"[^\w-]+", "-", name).strip("-") or "stack"


def synthesize(
    inputs: Inputs,
    output: Path,
    *,
    cloud: str | None = None,
    region: str | None = None,
    terraform_cloud: str | None = None,
) -> Path:
    """Write `stacks/NAME/cdk.tf.json` and `manifest.json` below `output`, and return the first.

    Nothing else there is touched: state, plug-ins and other stacks stay.
    """
    format = recognise(inputs.documents)
    _refuse_unusable_settings(inputs, format)
    model = checked(import_module(f"hostspread.formats.{format}").read, inputs)

    from hostspread import OpenStackStack, TerraformCloud  # isort: skip - first, as it explains a missing Node
    from cdktf import App

    with TemporaryDirectory(prefix="hostspread-") as draft:
        app = App(outdir=draft, stack_traces=False)
        backend = TerraformCloud(**_workspace(terraform_cloud)) if terraform_cloud else None
        stack = OpenStackStack(app, inputs.stack_name, cloud=cloud, region=region, terraform_cloud=backend)
        built(import_module(f"hostspread.formats.{format}.construct").build, stack, model, inputs)
        app.synth()
        (configuration,) = (path.relative_to(draft) for path in Path(draft).glob("stacks/*/cdk.tf.json"))
        for name in (configuration, Path("manifest.json")):
            write_atomically(output / name, (draft / name).read_bytes())
    return output / configuration


def _workspace(setting: str) -> dict[str, str]:
    parts = setting.split("/")
    if len(parts) not in (2, 3) or not all(parts):
        fix = "write ORGANIZATION/WORKSPACE, or HOST/ORGANIZATION/WORKSPACE"
        raise InputError.at("--terraform-cloud", f"{setting!r} does not name a workspace", fix)
    return dict(zip(("workspace", "organization", "hostname"), reversed(parts), strict=False))


def _refuse_unusable_settings(inputs: Inputs, format: Format) -> None:
    heat_flags = {"-e": inputs.environments, "--root": inputs.root, "--initial-size": inputs.initial_size}
    if format != "heat" and (flags := [flag for flag, value in heat_flags.items() if value]):
        summary = f"only Heat templates take this flag, and the file is {TITLES[format]}"
        raise InputError.at(", ".join(flags), summary, "remove it; values go in -p NAME=VALUE")
    if os.environ.get("SYNTH_HCL_OUTPUT") in ("true", "1"):
        raise InputError.at("--hcl", "CDKTF's HCL writer loses blocks", "remove it: Terraform reads the JSON")
