"""A stack with the OpenStack provider, and optionally a Terraform Cloud workspace."""

import re
from typing import Any

from attrs import evolve, frozen
from constructs import Construct

from hostspread.findings import InputError, input_error

from .bindings import build_provider, make_provider_typed
from .block import without_nulls
from .cdk import (
    DataTerraformRemoteState,
    NamedRemoteWorkspace,
    TerraformBackend,
    TerraformRemoteState,
    TerraformStack,
)
from .engine import refuse_mixing
from .gate import SWITCH
from .mistakes import mistake_in, without_tokens
from .site import site_of
from .text import escape
from .tree import everything_in, has_child

PROVIDER_VERSION = "~> 3.4"


@frozen(kw_only=True)
class TerraformCloud:
    """Where Terraform Cloud or Enterprise keeps a stack's state and runs it.

    There is no token argument, since it would be written to the JSON: use `terraform login`.

    Args:
        organization: The organization's name.
        workspace: The stack's own workspace. Left out, it has the stack's name.
        hostname: The host of Terraform Enterprise. Left out, HashiCorp's hosted service is used.
    """

    organization: str
    workspace: str | None = None
    hostname: str | None = None

    def __attrs_post_init__(self) -> None:
        self._check("organization", self.organization, r"[\w-]+", "letters, digits, - and _")
        if self.workspace is not None:
            self._check("workspace", self.workspace, r"[\w-]{1,90}", "up to 90 letters, digits, - and _")
        if self.hostname is not None:
            self._check("hostname", self.hostname, r"[\w.-]+(:\d+)?", "a bare host name, with no https://")

    @staticmethod
    def _check(what: str, value: object, pattern: str, allowed: str) -> None:
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
            raise _refusal("TerraformCloud", f"{what} cannot be {value!r}", f"use {allowed}")


class OpenStackStack(TerraformStack):
    """A stack with the OpenStack provider. Credentials come from `clouds.yaml` or `OS_*`, never from here.

    Args:
        scope: The app.
        id: The stack's name, which also leads the default name of everything that it makes in the cloud.
        cloud: An entry of `clouds.yaml`. Left out, `OS_CLOUD` or the other `OS_*` variables decide.
        region: Left out, the credentials' region is used.
        terraform_cloud: The workspace to use. Left out, state is local unless a backend is added.
        gate: `False` leaves out the gate, which refuses a plan that would lose a quorum or a data volume.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cloud: str | None = None,
        region: str | None = None,
        terraform_cloud: TerraformCloud | None = None,
        gate: bool = True,
    ) -> None:
        refuse_mixing()
        if not isinstance(id, str) or not re.fullmatch(r"\w[\w.-]*", id):
            raise _refusal(None, f"{id!r} cannot name a stack", "use letters, digits, '-', '_' and '.'")
        if not isinstance(scope, Construct):
            raise _refusal(id, f"the scope is of type {type(scope).__name__}", "pass the App first")
        if has_child(scope, id):
            raise _refusal(None, f"two stacks are named {id!r}", "give each its own name")
        for name, value in {"cloud": cloud, "region": region}.items():
            if not isinstance(value, str | None):
                fix = "give its name as text, such as a variable's .string_value, or leave it out"
                raise _refusal(id, f"{name} is {value!r}", fix)
            if value and (mistake := mistake_in(value)):
                raise _refusal(id, f"{name} holds {mistake[0]}", mistake[1])
        if not isinstance(terraform_cloud, TerraformCloud | None):
            summary = f"terraform_cloud is of type {type(terraform_cloud).__name__}"
            raise _refusal(id, summary, 'give TerraformCloud(organization="…")')
        if not isinstance(gate, bool):
            raise _refusal(id, f"gate is {gate!r}", "give True or False")
        super().__init__(scope, id)
        if not gate:
            self.node.set_context(SWITCH, False)
        settings = escape(without_nulls({"cloud": cloud, "region": region}))
        build_provider(self, settings)
        # The bindings pin the version that they were generated from.
        self.add_override("terraform.required_providers.openstack.version", PROVIDER_VERSION)
        if terraform_cloud:
            _CloudBlock(self, terraform_cloud)
        ledger = site_of(self).ledger  # this adds the gate, which must stay when the last construct has left
        ledger.has_provider = True
        ledger.tree.when_seen(lambda: make_provider_typed(self, settings))


class _CloudBlock(TerraformBackend):
    """CDKTF's own `CloudBackend` runs the `terraform` binary during synthesis."""

    def __init__(self, stack: TerraformStack, settings: TerraformCloud) -> None:
        self._settings = evolve(settings, workspace=settings.workspace or stack.node.id)
        for other in everything_in(stack.node.root):
            if isinstance(other, _CloudBlock) and other._settings == self._settings:
                raise _refusal(
                    stack.node.id,
                    f"workspace {self._settings.workspace!r} is also that of {other.cdktf_stack.node.id}",
                    "give each stack its own workspace: in a shared one each would destroy the other",
                )
        super().__init__(stack, "hostspread:backend", "cloud")

    def to_terraform(self) -> Any:
        settings = self._settings
        block = {"organization": settings.organization, "workspaces": {"name": settings.workspace}}
        return {
            "terraform": {"cloud": block | ({"hostname": settings.hostname} if settings.hostname else {})}
        }

    def get_remote_state_data_source(
        self, scope: Construct, name: str, from_stack: str
    ) -> TerraformRemoteState:
        settings = self._settings
        return DataTerraformRemoteState(
            scope,
            name,
            organization=settings.organization,
            hostname=settings.hostname,
            workspaces=NamedRemoteWorkspace(str(settings.workspace)),
        )


def _refusal(place: str | None, summary: str, fix: str) -> InputError:
    return input_error(place, without_tokens(summary), fix, rule="bad-argument")
