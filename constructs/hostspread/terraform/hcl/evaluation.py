"""Plans the copy of a folder, and reads the plan."""

import json
import os
import re
import shutil
from pathlib import Path

from attrs import evolve

from hostspread.files import read_text
from hostspread.findings import Finding, input_error, not_known
from hostspread.model.inventory import Inventory
from hostspread.terraform.binary import Terraform, TerraformError, terraform_in
from hostspread.terraform.boundary import real_path
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.hcl import mocks, provider
from hostspread.terraform.hcl.explanations import explained, reword_unknowns
from hostspread.terraform.hcl.file_access import FileAccess, twin
from hostspread.terraform.hcl.limits import MAX_WRITTEN_INSTANCES, SECONDS, too_large
from hostspread.terraform.hcl.module import Module
from hostspread.terraform.hcl.names import OURS, with_addresses
from hostspread.terraform.hcl.nulls import with_nulls
from hostspread.terraform.hcl.tree import ModuleTree, own_file
from hostspread.terraform.hcl.unmocking import unmocked
from hostspread.terraform.json_shapes import Json
from hostspread.terraform.log import messages
from hostspread.terraform.plan import parse_plan
from hostspread.terraform.sources import Variables
from hostspread.terraform.tfvars import automatic_tfvars

_SETTINGS_LET_IN = ("TF_VAR_", "TF_REGISTRY_", "TF_TOKEN_")
_PATHS_LET_IN = ("TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_DIR")


def evaluate(folder: Path, program: str, variables: Variables, inventory: Inventory | None) -> Deployment:
    with terraform_in(folder, program, variables=variables.options(), most_seconds=SECONDS) as terraform:
        copy = _Copy(_apart(terraform), real_path(folder), inventory or Inventory())
        try:
            deployment = copy.deployment()
        except TerraformError as error:
            raise explained(error, program, folder, copy.withheld, copy.scratch) from None
        except OSError as error:
            summary, fix = f"the folder cannot be planned: {error.strerror}", "check that this can be used"
            raise input_error(str(error.filename or folder), summary, fix, rule="unreadable-file") from None
    return evolve(deployment, name=folder.resolve().name, planned=False)


def _apart(terraform: Terraform) -> Terraform:
    """One that runs in the copy. Of the user's settings, it has those for variables and providers."""
    scratch = real_path(terraform.scratch)
    (folder := twin(scratch / "copy", real_path(terraform.folder))).mkdir(parents=True)
    settings = (name for name in os.environ if name.startswith(("OS_", "TF_")))
    environment = {name: "" for name in settings if not name.startswith(_SETTINGS_LET_IN)}
    environment |= {name: str(Path(path).absolute()) for name in _PATHS_LET_IN if (path := os.getenv(name))}
    environment |= {
        "TF_DATA_DIR": str(scratch / "data"),
        "TF_IN_AUTOMATION": "1",
        "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE": "1",  # or else the cache is not used without one
        "CHECKPOINT_DISABLE": "1",
        "GOGC": "200",  # much of a large plan's time goes on collecting garbage
    }
    program = str(Path(shutil.which(terraform.program) or terraform.program).absolute())
    return evolve(
        terraform, program=program, folder=folder, starts_in=folder, scratch=scratch, environment=environment
    )


class _Copy:
    def __init__(self, terraform: Terraform, original: Path, inventory: Inventory) -> None:
        self._terraform, self._original, self._inventory = terraform, original, inventory
        self.scratch = terraform.scratch
        self.withheld: set[str] = set()
        """What the copy leaves unknown, in words for the user."""

    def deployment(self) -> Deployment:
        version = self._terraform.run("version")
        tofu = version.startswith("OpenTofu")
        mocks_work = not tofu and tuple(map(int, re.findall(r"\d+", version)[:2])) >= (1, 11)
        tree = ModuleTree(self._original, tofu=tofu)
        modules, answered = self._write(tree, mocks_work=mocks_work)
        root, configurations = modules[0], list[Json]()
        if any(module.uses_openstack for module in modules):
            versions = [version for module in modules for version in module.provider.versions]
            provider.install(self._terraform, self._original, versions)
            configurations = [{}, *({"alias": alias} for alias in sorted(root.provider.aliases))]
            # The provider logs in only when it first needs to, and no data source is read without a mock.
            nowhere = {"auth_url": "nowhere://", "delayed_auth": True}
            root.add("providers", {"provider": [{"openstack": each | nowhere} for each in configurations]})
        plan = self._mocked(modules, configurations, answered) if mocks_work else self._plan()
        deployment = parse_plan(with_nulls(plan), str(self._original), with_uses=True)
        reword_unknowns(deployment, self.withheld)
        return evolve(deployment, unread=[*deployment.unread, *self._gaps(modules, tofu=tofu)])

    def _write(self, tree: ModuleTree, *, mocks_work: bool) -> tuple[list[Module], Json]:
        """Gives the modules, the root first, and the look-ups that mocks will answer."""
        top, folder = self.scratch / "copy", self._terraform.folder
        tree.boundary.require(path for path in automatic_tfvars(tree.root) if path.is_symlink())
        for path in automatic_tfvars(tree.root):
            (folder / path.name).write_text(read_text(path) + "\n", "utf-8")
        access, workspace = FileAccess(tree.boundary, top, self.scratch / "readable"), _workspace(tree)
        modules = [Module(tree, each, twin(top, each), access, workspace) for each in tree.files]
        sizes = {each: module.written_instances() for each, module in zip(tree.files, modules, strict=True)}
        if sum(sizes[call.folder] for call in tree.calls) > MAX_WRITTEN_INSTANCES:
            raise too_large(tree.root, f"it holds more than the limit of {MAX_WRITTEN_INSTANCES:,} resources")
        self.withheld.update(*(module.withheld for module in modules))
        text = "\n".join(module.text for module in modules)
        answered = mocks.lookups(text, self._inventory) if mocks_work else {}
        own_locals, flavors = access.prepare(), mocks.flavor_sizes(self._inventory)
        with_openstack = any(module.uses_openstack for module in modules)
        for module in modules:
            module.write(answered, flavors, own_locals, with_openstack=with_openstack)
        listed = [
            {"Key": call.key, "Source": call.source, "Dir": os.path.relpath(call.folder, tree.root)}
            | ({"Version": call.version} if call.version else {})
            for call in tree.calls
        ]
        (manifest := self.scratch / "data/modules/modules.json").parent.mkdir(parents=True)
        manifest.write_text(json.dumps({"Modules": listed}))
        return modules, answered

    def _mocked(self, modules: list[Module], configurations: list[Json], answered: Json) -> Json:
        # With a target that is not there, nothing is evaluated, and the plan shows only what refers to what.
        outline = self._plan(f"-target=terraform_data.{OURS}nothing")
        for module in modules:
            module.forget_order(answered)
        test = mocks.test_file(configurations, answered)
        (self._terraform.folder / f"{OURS}check.tftest.json").write_text(json.dumps(test))
        output = self._terraform.run("test", "-json", "-verbose", *self._terraform.variables)
        found = next(each["test_plan"] for each in messages(output) if each["type"] == "test_plan")
        return unmocked({"resource_changes": [], **found, "configuration": outline["configuration"]})

    def _plan(self, *options: str) -> Json:
        terraform, saved = self._terraform, self.scratch / "plan"
        options = (f"-out={saved}", *terraform.variables, *options)
        terraform.run("plan", "-input=false", "-json", "-lock=false", *options)
        return dict(json.loads(with_addresses(terraform.run("show", "-json", str(saved)))))

    def _gaps(self, modules: list[Module], *, tofu: bool) -> list[Finding]:
        gaps = []
        if not tofu:
            reason, fix = "only OpenTofu reads such a file", "pass --terraform tofu"
            unread = sorted([*self._original.glob("[!.]*.tofu"), *self._original.glob("[!.]*.tofu.json")])
            gaps += [not_known(str(path), "what it holds", reason, fix) for path in unread]
        if sum(module.provider.clouds for module in modules) > 1:
            what, reason = (
                "whether the servers share a cloud",
                "the OpenStack provider is configured for several",
            )
            gaps.append(not_known(None, what, reason, "check each module alone", rule="not-modelled"))
        return gaps


def _workspace(tree: ModuleTree) -> str | None:
    """The one that a plan would be for. None if that is for Terraform Cloud to say."""
    selected = own_file(tree.data, "environment")
    if name := os.getenv("TF_WORKSPACE") or (selected and read_text(selected).strip()):
        return name
    blocks = (block for file in tree.files[tree.root].values() for block in file.blocks)
    return None if any(block.kind == "terraform" and block.get("cloud") for block in blocks) else "default"
