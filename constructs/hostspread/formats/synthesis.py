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

from attrs import asdict

from hostspread.files import (
    Node,
    read_document,
    read_json,
    read_text,
    structure,
    write_atomically,
    write_privately,
)
from hostspread.findings import InputError, input_error
from hostspread.formats.conversion import built, checked
from hostspread.formats.inputs import Inputs, refuse_stray_tokens
from hostspread.formats.recognition import TITLES, Format, recognise
from hostspread.formats.settings import StackSettings
from hostspread.formats.state import Sources, State, adoption_file
from hostspread.model.adoption import VERSION, AdoptionFile, as_json
from hostspread.model.running_stack import RunningStack


def default_stack_name(files: Sequence[str]) -> str:
    """A file's or folder's own name. Several files take their folder's, so adding one keeps the state."""
    common = Path(os.path.commonpath([os.path.abspath(file) for file in files]))  # noqa: PTH100
    name = common.name if os.path.isdir(common) else common.stem  # noqa: PTH112
    return re.sub(r"[^\w-]+", "-", name).strip("-") or "stack"


def synthesize(
    inputs: Inputs,
    settings: StackSettings,
    output: Path,
    running: RunningStack | None = None,
    *,
    is_named: bool = False,
) -> Path:
    """Write `stacks/NAME/cdk.tf.json` and `manifest.json` below `output`, and return the first.

    Nothing else there is touched: state, plug-ins and other stacks stay. With `running`, the adoption file
    is written too. Once that file is there, it is always used: without it, Terraform would replace servers.
    `is_named` says that the user chose the stack's name, and so its state.
    """
    format = recognise(inputs.documents)
    _refuse_unusable_settings(inputs, format)
    _refuse_foreign_manifest(output / "manifest.json")
    refuse_stray_tokens(Node.of(dict(inputs.parameters), "parameters"))  # only Python can give a real one
    model = checked(import_module(f"hostspread.formats.{format}").read, inputs)
    file, adopted = adoption_file(inputs.stack_name), None
    if running:
        if format != "heat":
            raise input_error(
                "--from-stack", f"the file is {TITLES[format]}", "give the stack's Heat template"
            )
        from hostspread.formats.heat.takeover import adoptions

        found = adoptions(model, running, inputs.problems, inputs.stack_name)
        adopted = AdoptionFile(
            version=VERSION, resources=found, project=running.project_id, region=running.region
        )
        inputs.problems.raise_errors()
    elif file.exists():
        adopted = structure(read_document(file), AdoptionFile)

    from hostspread.provider import OpenStackStack, TerraformCloud, adopt_file, cdk  # starts Node

    with TemporaryDirectory(prefix="hostspread-") as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="hostspread")  # the command prints them as findings
        app = cdk.App(outdir=draft, stack_traces=False)
        workspace = settings.terraform_cloud
        stack = OpenStackStack(
            app,
            inputs.stack_name,
            cloud=settings.cloud,
            region=settings.region,
            terraform_cloud=TerraformCloud(**asdict(workspace)) if workspace else None,
        )
        built(import_module(f"hostspread.formats.{format}.construct").build, stack, model, inputs)
        if adopted:
            adopt_file(stack, adopted)
        app.synth()
        (configuration,) = (path.relative_to(draft) for path in Path(draft).glob("stacks/*/cdk.tf.json"))
        state, sources = (
            State(inputs.stack_name, workspace),
            Sources.of(inputs.files, inputs.environments, output),
        )
        shared = [] if is_named else state.check(sources, read_json(draft / configuration))
        inputs.problems.add(*shared)
        state.protect()
        if running and adopted:
            write_atomically(file, as_json(adopted))
        write_privately(output / configuration, (draft / configuration).read_bytes())  # it holds user data
        write_atomically(output / "manifest.json", _manifest(Path(draft), output))
    if shared:  # either may be applied, so the state must speak for itself
        state.forget()
    else:
        state.record(sources)
    return output / configuration


def _manifest(draft: Path, output: Path) -> bytes:
    """It goes on listing the stacks that are there, because `check` and `cdktf` see no others."""
    manifest = read_json(draft / "manifest.json")
    with suppress(InputError, AttributeError, KeyError, TypeError):  # there is none that can be read
        earlier = read_json(output / "manifest.json")["stacks"].items()
        kept = {name: each for name, each in earlier if (output / each["synthesizedStackPath"]).is_file()}
        manifest["stacks"] = kept | manifest["stacks"]
    return json.dumps(manifest, indent=2).encode()


def _refuse_foreign_manifest(path: Path) -> None:
    """The name is a common one, and the folder may be any that the user chose."""
    if os.path.isfile(path) and not re.search(r'"stacks"\s*:', read_text(path)):  # noqa: PTH113
        raise input_error(str(path), "this file is not CDKTF's, and would be replaced", "choose another -o")


def _refuse_unusable_settings(inputs: Inputs, format: Format) -> None:
    heat_flags = {"-e": inputs.environments, "--root": inputs.root, "--initial-size": inputs.initial_size}
    if format != "heat" and (flags := [flag for flag, value in heat_flags.items() if value]):
        summary = f"only Heat templates take this flag, and the file is {TITLES[format]}"
        raise input_error(", ".join(flags), summary, "remove it; values go in -p NAME=VALUE")
    if os.environ.get("SYNTH_HCL_OUTPUT") in ("true", "1"):
        raise input_error("--hcl", "CDKTF's HCL writer loses blocks", "remove it: Terraform reads the JSON")
