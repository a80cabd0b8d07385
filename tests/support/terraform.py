"""Runs the real Terraform or OpenTofu in one folder."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import define, field

from hostspread.model.consent import ENVIRONMENT_VARIABLE, VARIABLE
from tests.support.commands import Result, Variables, run
from tools.steps import ROOT, TOOLS

BINARIES = ["terraform", "tofu"]
Json = dict[str, Any]


@define
class Terraform:
    """Each method runs `init` when that is needed, and fails with Terraform's own output."""

    folder: Path
    env: Variables = field(factory=dict, repr=False)
    binary: str = "terraform"
    _initialised_for: object = field(default=None, init=False, repr=False)

    def run(self, command: str, *arguments: str | Path, status: int | None = 0) -> Result:
        __tracebackhide__ = True
        self.init()
        return self._call(command, *arguments, status=status)

    def init(self) -> None:
        """Link the providers from the mirror, unless that was done for the files as they now are."""
        __tracebackhide__ = True
        keep_state_out_of_checkout(self.folder)
        files = [
            (path, path.stat().st_mtime_ns) for path in sorted(self.folder.glob("*.tf*")) if is_source(path)
        ]
        if files != self._initialised_for:
            self._call("init", "-input=false")
            self._initialised_for = files

    def validate(self) -> None:
        __tracebackhide__ = True
        self.run("validate")

    def plan(self, *arguments: str) -> Json:
        """The plan as `show -json` gives it, even if the gate stops it: see `refusal`.

        It is also left in the folder, as `plan.json` and `tfplan`.
        """
        __tracebackhide__ = True
        result = self.run("plan", "-input=false", "-out=tfplan", *arguments, status=None)
        assert result.status == 0 or consent_in(result.output), str(result)
        shown = self.run("show", "-json", "tfplan")
        (self.folder / "plan.json").write_text(shown.stdout, "utf-8")
        return dict(shown.json)

    def apply(self, *arguments: str, status: int | None = 0) -> Result:
        __tracebackhide__ = True
        return self.run("apply", "-input=false", "-auto-approve", *arguments, status=status)

    def refusal(self, *arguments: str) -> str | None:
        """The consent that the gate asks for, or None if it lets the plan through."""
        __tracebackhide__ = True
        result = self.run("plan", "-input=false", *arguments, status=None)
        assert result.status == 0 or consent_in(result.output), str(result)
        return consent_in(result.output)

    def apply_with_consent(self, *arguments: str) -> Result:
        """Apply a plan that the gate refuses, as a user who accepts the loss does."""
        __tracebackhide__ = True
        consent = self.refusal(*arguments)
        assert consent, "the gate asked for no consent"
        return self.apply(f"-var={VARIABLE}={consent}", *arguments)

    def destroy(self, *arguments: str) -> Result:
        __tracebackhide__ = True
        return self.run("destroy", "-input=false", "-auto-approve", *arguments)

    def outputs(self) -> Json:
        return {name: output["value"] for name, output in self.run("output", "-json").json.items()}

    def resources(self) -> dict[str, Json]:
        """The attributes of everything in the state, by address."""
        return by_address(self.run("show", "-json").json.get("values", {}).get("root_module", {}))

    def assert_plans_empty(self, *arguments: str) -> None:
        """Fail, showing the plan, if it would change any resource or output."""
        __tracebackhide__ = True
        self.run("plan", "-input=false", "-detailed-exitcode", *arguments)

    def mock_plan(self) -> Json:
        """A plan under the real provider's schema, with no cloud: `resource_changes` and `output_changes`.

        The provider's own defaults and its logic for replacement do not run, and data sources give
        made-up values.
        """
        __tracebackhide__ = True
        return self._mock("plan", "test_plan")

    def mock_apply(self) -> tuple[dict[str, Json], Json]:
        """Resources by address, and outputs, with made-up values for what only a cloud could tell."""
        __tracebackhide__ = True
        state = self._mock("apply", "test_state")
        state = state.get("values", state)  # OpenTofu wraps it
        outputs = {name: output["value"] for name, output in state.get("outputs", {}).items()}
        return by_address(state["root_module"]), outputs

    def _mock(self, command: str, message_type: str) -> Json:
        __tracebackhide__ = True
        aliases = [
            provider["alias"]
            for _, config in json_files(self.folder)
            for provider in config.get("provider", {}).get("openstack", [])
            if isinstance(provider, dict) and "alias" in provider
        ]
        mocks = "".join(f'mock_provider "openstack" {{ alias = "{alias}" }}\n' for alias in aliases)
        tests = self.folder / "mock"
        tests.mkdir()
        try:
            test = f'mock_provider "openstack" {{}}\n{mocks}run "mock" {{ command = {command} }}\n'
            (tests / "mock.tftest.hcl").write_text(test)
            result = self.run("test", "-test-directory=mock", "-verbose", "-json", status=None)
        finally:
            shutil.rmtree(tests)
        messages = [json.loads(line) for line in result.stdout.splitlines()]
        if result.status:
            problems = [message["diagnostic"] for message in messages if message["type"] == "diagnostic"]
            raise AssertionError(
                f"`{result.command}` failed:\n{json.dumps(problems, indent=2)}\n{result.stderr}"
            )
        found: Json = next(message[message_type] for message in messages if message["type"] == message_type)
        found.pop("provider_schemas", None)
        return found

    def _call(self, command: str, *arguments: str | Path, status: int | None = 0) -> Result:
        __tracebackhide__ = True
        env = {**self.env, "TF_CLI_ARGS": "-no-color", "TF_IN_AUTOMATION": "1"}
        return run(TOOLS / "bin" / self.binary, command, *arguments, cwd=self.folder, env=env, status=status)


def consent_in(output: str) -> str | None:
    found = re.search(rf"{ENVIRONMENT_VARIABLE}=(\S+)", output)
    return found[1] if found else None


def is_gates(address: str) -> bool:
    return ".hostspread_" in address


def actions(plan: Json) -> dict[str, list[str]]:
    """What a plan does, by address, such as `["delete", "create"]`. What it leaves alone is left out,
    and so are the gate's own resources.
    """
    own = (change for change in plan.get("resource_changes", []) if not is_gates(change["address"]))
    changes = {change["address"]: change["change"]["actions"] for change in own}
    return {address: steps for address, steps in changes.items() if steps not in (["no-op"], ["read"])}


def planned(plan: Json, resource_type: str = "") -> dict[str, Json]:
    """The known values of each resource after a plan, by address, for one type or for all."""
    return {
        change["address"]: change["change"]["after"]
        for change in plan.get("resource_changes", [])
        if resource_type in ("", change["type"])
        and change["mode"] == "managed"
        and not is_gates(change["address"])
    }


def by_address(module: Json) -> dict[str, Json]:
    own = (resource for resource in module.get("resources", []) if not is_gates(resource["address"]))
    return {resource["address"]: resource["values"] for resource in own}


def is_source(path: Path) -> bool:
    return path.name.endswith((".tf", ".tf.json"))


def json_files(folder: Path) -> Iterator[tuple[Path, Json]]:
    for path in folder.glob("*.tf.json"):
        yield path, json.loads(path.read_bytes())


def keep_state_out_of_checkout(folder: Path) -> None:
    """CDKTF puts state in the working directory, where tests would share it with each other and the user."""
    for path, config in json_files(folder):
        backend = config.get("terraform", {}).get("backend", {}).get("local", {})
        if Path(backend.get("path", "")).is_relative_to(ROOT):
            backend["path"] = str(folder / "terraform.tfstate")
            path.write_text(json.dumps(config, indent=2))
