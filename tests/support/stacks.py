"""Synthesizes stacks in this process, into a test's own folder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from attrs import field, frozen

import hostspread
from tests.support.terraform import Json, Terraform, keep_state_out_of_checkout


@frozen(kw_only=True)
class Synthesized:
    folder: Path
    json: Json = field(repr=False)

    def resources(self, resource_type: str) -> dict[str, Json]:
        """The blocks of one type as written, by name."""
        return dict(self.json.get("resource", {}).get(resource_type, {}))

    def terraform(self, binary: str = "terraform") -> Terraform:
        """Terraform with no credentials, for `validate` and `mock_plan`."""
        return Terraform(self.folder, binary=binary)


def synthesize(folder: Path, build: Callable[[Any], object], name: str = "test") -> Synthesized:
    """Let `build` fill an `OpenStackStack`. Using a folder again keeps its state, as editing an app does."""
    return synthesize_app(folder, lambda app: build(hostspread.OpenStackStack(app, name)))[name]


def synthesize_app(
    folder: Path, build: Callable[[Any], object], context: Json | None = None
) -> dict[str, Synthesized]:
    """Let `build` fill an `App` that writes to `folder/cdktf.out`, and return its stacks by name."""
    from cdktf import App  # starts Node, which collecting tests should not

    outdir = folder / "cdktf.out"
    folder.mkdir(parents=True, exist_ok=True)
    app = App(outdir=str(outdir), context=context)
    build(app)
    app.synth()
    return read_stacks(outdir)


def read_stacks(outdir: Path) -> dict[str, Synthesized]:
    stacks = {}
    for path in sorted(outdir.glob("stacks/*/cdk.tf.json")):
        keep_state_out_of_checkout(path.parent)
        stacks[path.parent.name] = Synthesized(folder=path.parent, json=json.loads(path.read_bytes()))
    return stacks
