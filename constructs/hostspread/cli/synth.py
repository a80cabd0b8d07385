"""`hostspread synth`: turns files into Terraform JSON, laid out as any CDKTF app's."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from hostspread.cli.report import print_findings, printable
from hostspread.formats.inputs import Inputs
from hostspread.operations.synth.settings import stack_settings
from hostspread.operations.synth.state import adoption_file
from hostspread.operations.synth.synthesis import default_stack_name, synthesize

_RUN_BY_CDKTF = "CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a YAML or JSON file, or a folder of them")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="default: $CDKTF_OUTDIR, or else cdktf.out"
    )
    parser.add_argument(
        "-p",
        "--parameter",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a value that the files lack; repeatable",
    )
    stack = parser.add_argument_group(
        "the stack", "Also read from context.settings in ./cdktf.json, but for --stack."
    )
    stack.add_argument(
        "--stack", metavar="NAME", help="default: the file's name; for several files, their folder's"
    )
    stack.add_argument("--os-cloud", metavar="NAME", help="an entry of clouds.yaml; default: OS_* at apply")
    stack.add_argument("--region", metavar="NAME", help="default: the cloud's own")
    stack.add_argument(
        "--terraform-cloud",
        metavar="[HOST/]ORGANIZATION[/WORKSPACE]",
        help="keep the state there; default: a local file",
    )
    heat = parser.add_argument_group("Heat templates")
    heat.add_argument(
        "-e", "--environment", action="append", default=[], metavar="FILE", help="repeatable; later files win"
    )
    heat.add_argument(
        "--from-stack",
        metavar="NAME",
        help="take over what this running Heat stack has made; it writes STACK.imported.json, which you "
        "must keep",
    )
    heat.add_argument("--root", metavar="DIR", help="the folder below which a template may read files")
    heat.add_argument(
        "--initial-size", action="store_true", help="build autoscaling groups at their initial size"
    )


def run(arguments: Namespace) -> int:
    is_named = arguments.stack is not None
    inputs = Inputs.read(
        arguments.files,
        stack_name=arguments.stack if is_named else default_stack_name(arguments.files),
        parameters=dict(arguments.parameter),
        environments=arguments.environment,
        root=arguments.root,
        initial_size=arguments.initial_size,
    )
    settings = stack_settings(arguments.os_cloud, arguments.region, arguments.terraform_cloud)
    written = synthesize(
        inputs, settings, arguments.output, from_stack=arguments.from_stack, is_named=is_named
    )
    if _RUN_BY_CDKTF not in os.environ:  # which prints the same warnings, from the annotations
        print_findings(inputs.problems.warnings, stderr=True)
    ids = adoption_file(inputs.stack_name)
    print(printable(f"Wrote {written}" + (f", with the running resources in {ids}" if ids.exists() else "")))
    return 0


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise ArgumentTypeError("write it as NAME=VALUE")  # not quoted, as it may be a secret
    if re.search(r"[\ud800-\udfff]", text):  # how Python keeps bytes that it cannot decode
        raise ArgumentTypeError("it is not UTF-8 text")
    return name.strip(), value
