"""Makes a whole CDKTF app of some files, and writes it only once all of it has been made."""

import json
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from attrs import asdict

from hostspread import files
from hostspread.cloud.connection import connect
from hostspread.cloud.heat import read_stack
from hostspread.findings import InputError, input_error
from hostspread.formats.conversion import built, checked
from hostspread.formats.heat.takeover import adoptions
from hostspread.formats.inputs import Inputs, refuse_stray_tokens
from hostspread.formats.recognition import TITLES, Format, recognise
from hostspread.model.adoption import VERSION, AdoptionFile, as_json
from hostspread.operations.synth.settings import StackSettings
from hostspread.operations.synth.state import Sources, State, adoption_file


def default_stack_name(paths: Sequence[str]) -> str:
    """A file's or folder's own name. Several files take their folder's, so adding one keeps the state."""
    common = Path(os.path.commonpath([os.path.abspath(file) for file in paths]))  # noqa: PTH100
    name = common.name if os.path.isdir(common) else common.stem  # noqa: PTH112
    return re.sub(r"[^\w-]+", "-", name).strip("-") or "stack"


def synthesize(
    inputs: Inputs, settings: StackSettings, output: Path | None, *, from_stack: str | None, is_named: bool
) -> Path:
    """Write `stacks/NAME/cdk.tf.json` and `manifest.json` below `output`, and return the first.

    Nothing else there is touched: state, plug-ins and other stacks stay. With `from_stack`, the adoption file
    is written too. Once that file is there, it is always used: without it, Terraform would replace servers.
    `is_named` says that the user chose the stack's name, and so its state.
    """
    output = output or Path(os.environ.get("CDKTF_OUTDIR") or "cdktf.out")
    format = recognise(inputs.documents)
    _refuse_unusable_settings(inputs, format)
    _refuse_foreign_manifest(output / "manifest.json")
    refuse_stray_tokens(files.Node.of(dict(inputs.parameters), "parameters"))  # only Python has real ones
    model = checked(import_module(f"hostspread.formats.{format}.reading").read, inputs)
    ids, adopted = adoption_file(inputs.stack_name), None
    if ids.exists():  # by now, Heat may have let go
        adopted = files.structure(files.read_document(ids), AdoptionFile)
    elif from_stack:
        adopted = _take_over(from_stack, format, model, inputs, settings)

    state = State(inputs.stack_name, settings.terraform_cloud)
    sources = Sources.of(inputs.files, inputs.environments, output)
    with TemporaryDirectory(prefix="hostspread-") as draft:
        configuration = _write_draft(draft, format, model, inputs, settings, adopted)
        shared = [] if is_named else state.check(sources, files.read_json(draft / configuration))
        inputs.problems.add(*shared)
        state.protect()
        if adopted and not ids.exists():
            files.write_atomically(ids, as_json(adopted))
        files.write_privately(output / configuration, (draft / configuration).read_bytes())  # for user data
        files.write_atomically(output / "manifest.json", _manifest(Path(draft), output))
    if shared:  # either may be applied, so the state must speak for itself
        state.forget()
    else:
        state.record(sources)
    return output / configuration


def _take_over(name: str, format: Format, plan: Any, inputs: Inputs, settings: StackSettings) -> AdoptionFile:
    """The ids of all that a running Heat stack has made."""
    if format != "heat":
        raise input_error("--from-stack", f"the file is {TITLES[format]}", "give the stack's Heat template")
    with connect(settings.cloud, settings.region) as connection:
        running = read_stack(connection, name)
    found = adoptions(plan, running, inputs.problems)
    inputs.problems.raise_errors()
    return AdoptionFile(version=VERSION, resources=found, project=running.project_id, region=running.region)


def _write_draft(
    draft: str, format: Format, model: Any, inputs: Inputs, settings: StackSettings, ids: AdoptionFile | None
) -> Path:
    """Synthesize the app in the folder `draft`, and return the path of its configuration from there."""
    from hostspread.provider import OpenStackStack, TerraformCloud, adopt_file, cdk  # starts Node

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="hostspread")  # the command prints them as findings
        app = cdk.App(outdir=draft, stack_traces=False)
        backend = TerraformCloud(**asdict(settings.terraform_cloud)) if settings.terraform_cloud else None
        stack = OpenStackStack(
            app, inputs.stack_name, cloud=settings.cloud, region=settings.region, terraform_cloud=backend
        )
        built(import_module(f"hostspread.formats.{format}.construct").build, stack, model, inputs)
        if ids:
            adopt_file(stack, ids)
        app.synth()
    (configuration,) = Path(draft).glob("stacks/*/cdk.tf.json")
    return configuration.relative_to(draft)


def _manifest(draft: Path, output: Path) -> bytes:
    """It goes on listing the stacks that are there, because `check` and `cdktf` see no others."""
    manifest = files.read_json(draft / "manifest.json")
    with suppress(InputError, AttributeError, KeyError, TypeError):  # there is none that can be read
        earlier = files.read_json(output / "manifest.json")["stacks"].items()
        kept = {name: each for name, each in earlier if (output / each["synthesizedStackPath"]).is_file()}
        manifest["stacks"] = kept | manifest["stacks"]
    return json.dumps(manifest, indent=2).encode()


def _refuse_foreign_manifest(path: Path) -> None:
    """The name is a common one, and the folder may be any that the user chose."""
    if os.path.isfile(path) and not re.search(r'"stacks"\s*:', files.read_text(path)):  # noqa: PTH113
        raise input_error(str(path), "this file is not CDKTF's, and would be replaced", "choose another -o")


def _refuse_unusable_settings(inputs: Inputs, format: Format) -> None:
    heat_flags = {"-e": inputs.environments, "--root": inputs.root, "--initial-size": inputs.initial_size}
    if format != "heat" and (flags := [flag for flag, value in heat_flags.items() if value]):
        summary = f"only Heat templates take this flag, and the file is {TITLES[format]}"
        raise input_error(", ".join(flags), summary, "remove it; values go in -p NAME=VALUE")
    if os.environ.get("SYNTH_HCL_OUTPUT") in ("true", "1"):
        raise input_error("--hcl", "CDKTF's HCL writer loses blocks", "remove it: Terraform reads the JSON")
