"""Has Terraform evaluate a folder of HCL, with no credentials. It works in a copy, and only plans."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from hostspread.findings import InputError, input_error, new_finding, not_known
from hostspread.model.inventory import Inventory
from hostspread.terraform.binary import NO_ANSWER, Terraform, TerraformError, terraform_in
from hostspread.terraform.blocks import Json
from hostspread.terraform.configuration import MAX_SERVERS
from hostspread.terraform.deployment import PLAN_IT, Deployment
from hostspread.terraform.hcl import mocks
from hostspread.terraform.hcl.module import OPENSTACK, OURS, TOO_MANY, Module
from hostspread.terraform.hcl.unmocking import unmocked
from hostspread.terraform.log import messages
from hostspread.terraform.mirror import Mirror, replace
from hostspread.terraform.plan import parse_plan
from hostspread.terraform.sources import Variables

SECONDS = 120
"""For each plan."""
_TESTS = f"-test-directory={OURS}tests"
_LEFT_OUT = re.compile(r"\.terraform|terraform\.tfstate.*|.*\.(tftest|tofutest|tfquery)\.(hcl|json)")
# These reach nothing when they are configured, and their data sources are not read.
_OFFLINE = {
    "openstack",
    "terraform",
    "random",
    "null",
    "tls",
    "local",
    "time",
    "cloudinit",
    "template",
    "external",
    "archive",
}
_ASK_THE_CLOUD = f"it may depend on what only the cloud knows: {PLAN_IT}"
_FIXES = {
    "No value for required variable": "give it with --var NAME=VALUE or --var-file FILE",
    "Invalid count argument": _ASK_THE_CLOUD,
    "Invalid for_each argument": _ASK_THE_CLOUD,
    "Failed to query available provider": "run `terraform init` there, so that its providers are used",
}


def evaluate(folder: Path, program: str, variables: Variables, inventory: Inventory | None) -> Deployment:
    hidden = [
        name for name in os.environ if name.startswith(("OS_", "TF_CLI_ARGS", "TF_WORKSPACE", "TF_CLOUD_"))
    ]
    environment = dict.fromkeys(hidden, "") | {"TF_DATA_DIR": ".terraform", "CHECKPOINT_DISABLE": "1"}
    with terraform_in(
        folder, program, variables=variables.options(), environment=environment, silence_seconds=SECONDS
    ) as terraform:
        mirror = Mirror(terraform.scratch / "root")
        try:
            deployment = _Copy(terraform, mirror, inventory or Inventory()).deployment()
        except TerraformError as error:
            raise _explained(error, folder, mirror) from None
    return evolve(deployment, name=folder.resolve().name, planned=False)


class _Copy:
    def __init__(self, terraform: Terraform, mirror: Mirror, inventory: Inventory) -> None:
        self._original, self._mirror, self._inventory = terraform.folder.resolve(), mirror, inventory
        self._terraform = evolve(terraform, folder=mirror.opened(terraform.folder))
        self._folder = self._terraform.folder
        version = self._terraform.run("version")
        self._tofu = version.startswith("OpenTofu")
        numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
        self._mocks_work = not self._tofu and numbers >= (1, 11)
        self._modules = self._fetch_modules()
        self._root, self._text = self._modules[0], "\n".join(module.text for module in self._modules)

    def deployment(self) -> Deployment:
        answered = mocks.lookups(self._text, self._inventory) if self._mocks_work else {}
        for module in self._modules:
            module.disarm(answered, mocks.flavor_sizes(self._inventory))
        stubs = [{name: {"alias": alias}} for name, alias in sorted(self._root.aliases)]
        self._root.add("providers", {"provider": stubs} if stubs else {})
        self._install_providers()
        # With a target that is not there, nothing is evaluated, and the plan shows only what refers to what.
        outline = self._plan(f"-target=terraform_data.{OURS}nothing")
        providers = self._declare_providers(outline["configuration"].get("provider_config", {}))
        if self._mocks_work:
            plan = self._mocked(outline["configuration"], providers, answered)
        elif others := sorted({source.rpartition("/")[2] for source in providers.values()} - _OFFLINE):
            reason = f"only Terraform 1.11 or later can plan without running the provider {others[0]}"
            unread = not_known(
                str(self._original), "what the folder holds", reason, f"use that; or {PLAN_IT}"
            )
            return Deployment(name="", planned=False, resources=(), unread=[unread])
        else:
            plan = self._offline(providers)
        deployment = parse_plan(plan, str(self._original), with_uses=True)
        if sum(module.names_a_cloud for module in self._modules) > 1:
            reason, fix = "several modules configure their own OpenStack provider", "check each module alone"
            clouds = not_known(None, "whether the servers share a cloud", reason, fix, rule="not-modelled")
            return evolve(deployment, unread=[clouds])
        reason, fix = "only OpenTofu reads such a file", "pass --terraform tofu"
        skipped = [not_known(str(path), "what it holds", reason, fix) for path in self._only_for_tofu()]
        return evolve(deployment, unread=[*deployment.unread, *skipped])

    def _only_for_tofu(self) -> list[Path]:
        endings = () if self._tofu else ("tofu", "tofu.json")
        return sorted(path for ending in endings for path in self._original.glob(f"[!.]*.{ending}"))

    def _fetch_modules(self) -> list[Module]:
        """The root first. Each one's files can be replaced without touching the user's."""
        for path in self._folder.iterdir():
            if _LEFT_OUT.fullmatch(path.name):
                replace(path, None)
        if (lock := self._folder / ".terraform.lock.hcl").exists():
            replace(lock, lock.read_bytes())
        if (fetched := self._original / ".terraform/modules").is_dir():
            shutil.copytree(
                fetched, self._folder / ".terraform/modules", ignore=shutil.ignore_patterns(".git")
            )
        self._terraform.run("get", "-no-color", _TESTS)
        folders = {self._folder.resolve(): None}
        if (manifest := self._folder / ".terraform/modules/modules.json").exists():
            listed = json.loads(manifest.read_bytes())
            for entry in (each for each in listed["Modules"] if each["Key"]):
                twin = self._mirror.opened(self._folder / entry["Dir"]).resolve()
                entry["Dir"], folders[twin] = os.path.relpath(twin, self._folder.resolve()), None
            manifest.write_text(json.dumps(listed))
        return [Module(folder, is_root=not n, tofu=self._tofu) for n, folder in enumerate(folders)]

    def _install_providers(self) -> None:
        options = "-backend=false", "-get=false", "-input=false", "-no-color", _TESTS
        if (installed := self._original / ".terraform/providers").is_dir():
            with suppress(TerraformError):
                self._terraform.run("init", *options, f"-plugin-dir={installed}")
                return
            (self._folder / ".terraform/plugin_path").unlink(missing_ok=True)
        self._terraform.run("init", *options)

    def _declare_providers(self, configs: Json) -> dict[str, str]:
        """Only a provider that the root module names can be mocked. Gives each source by its name there."""
        sources = {
            each["name"]: each["full_name"] for each in configs.values() if "module_address" not in each
        }
        added: dict[str, str] = {}
        for source in sorted({each["full_name"] for each in configs.values()} - set(sources.values())):
            name = source.rpartition("/")[2]
            added[f"{name}{len(added)}" if name in sources | added else name] = source
        required = {name: {"source": source} for name, source in added.items() if "/builtin/" not in source}
        self._root.add("providers_override", {"terraform": {"required_providers": required}})
        return {name: source for name, source in (sources | added).items() if "/builtin/" not in source}

    def _mocked(self, configuration: Json, providers: dict[str, str], answered: Json) -> Json:
        for module in self._modules:
            module.forget_order(answered)
        test = mocks.test_file(providers, sorted(self._root.aliases), answered)
        replace(self._folder / f"{OURS}check.tftest.json", json.dumps(test).encode())
        output = self._terraform.run("test", "-json", "-verbose", _TESTS, *self._terraform.variables)
        found = next(each["test_plan"] for each in messages(output) if each["type"] == "test_plan")
        return unmocked({"resource_changes": [], **found, "configuration": configuration})

    def _offline(self, providers: dict[str, str]) -> Json:
        """A real plan that reads no data source. The provider logs in only when it first needs to."""
        settings = {"auth_url": "nowhere://", "delayed_auth": True}
        names = [name for name, source in providers.items() if source.endswith(OPENSTACK)]
        stubs = [
            {name: {"alias": alias, **(settings if name in names else {})}}
            for name, alias in self._root.aliases
        ]
        stubs += ({name: settings} for name in names)
        self._root.add("providers", {"provider": stubs} if stubs else {})
        return self._plan()

    def _plan(self, *options: str) -> Json:
        terraform, saved = self._terraform, self._terraform.scratch / "plan"
        terraform.run(
            "plan", "-input=false", "-json", "-lock=false", f"-out={saved}", *terraform.variables, *options
        )
        return dict(json.loads(terraform.run("show", "-json", str(saved))))


def _explained(error: TerraformError, folder: Path, mirror: Mirror) -> InputError:
    if TOO_MANY in error.said or NO_ANSWER in error.said:
        summary = (
            f"a `count` is above {MAX_SERVERS:,}"
            if TOO_MANY in error.said
            else f"a plan took over {SECONDS} s"
        )
        return input_error(str(folder), summary, "split it into several configurations", rule="too-large")
    fix = next((fix for words, fix in _FIXES.items() if words in error.said), "change what the message names")
    # Terraform quotes the line that it stopped at, which may hold a password.
    lines = (line.replace(str(mirror.root), "") for line in error.lines if not re.match(r"\s*\d+:", line))
    summary = f"{error.program} cannot evaluate the folder"
    return InputError(new_finding("bad-input", summary, fix, str(folder), list(lines)[:30]))
