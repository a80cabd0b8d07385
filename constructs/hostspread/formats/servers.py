"""Gives a server from a Heat or OpenMCF file the care that the constructs give their own."""

import email
from collections.abc import Iterator, Mapping
from functools import partial

from constructs import Construct

from hostspread.compute.update_policy import declare_policy
from hostspread.compute.user_data.multipart import is_message
from hostspread.compute.user_data.validation import check_cloud_config
from hostspread.findings import Finding, InputError, new_finding
from hostspread.model.intent import GROUPED, POOL, Intent
from hostspread.model.limits import METADATA_LENGTH
from hostspread.model.notes import UpdatePolicy
from hostspread.provider import site_of


def with_pool(
    scope: Construct,
    metadata: Mapping[str, str],
    pool: str,
    *,
    quorum: int = 1,
    grouped: bool,
    policy: UpdatePolicy | None = None,
) -> dict[str, str]:
    """Add the keys of a pool. The file's own win, and one that names its pool gets no others."""
    if POOL in metadata:
        return dict(metadata)  # that pool may span stacks
    site = site_of(scope)
    name = "/".join([*site.first_path, pool])[-METADATA_LENGTH:]
    if policy and policy != UpdatePolicy():
        site.ledger.shared((UpdatePolicy, name), partial(declare_policy, site, name, policy))
    intent = Intent(stack=site.ledger.stack_name, pool=name, quorum=quorum)
    return intent.to_metadata() | ({GROUPED: "true"} if grouped else {}) | dict(metadata)


def cloud_config_faults(user_data: str, place: str) -> Iterator[Finding]:
    """They are only warnings: the file's own tool would deploy it, and a correction replaces the server."""
    texts = {place: user_data}
    if is_message(user_data):
        parts = (part.get_payload(decode=True) for part in email.message_from_string(user_data).walk())
        for number, part in enumerate((part for part in parts if isinstance(part, bytes)), 1):
            texts[f"{place}, part {number}"] = part.decode(errors="replace")
    for within, text in texts.items():
        try:
            check_cloud_config(within, text)
        except InputError as error:
            for fault in error.findings:
                summary = f"cloud-init will not read this user data as it is meant: {fault.summary}"
                yield new_finding("bad-cloud-config", summary, fault.fix, fault.place)
