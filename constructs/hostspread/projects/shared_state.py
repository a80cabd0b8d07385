"""Where a team keeps its state: a workspace of Terraform Cloud, or an S3 bucket."""

import re
from typing import Self

from attrs import frozen

from hostspread.findings import input_error

_HOST = r"[\w.-]+(?::\d+)?"


@frozen(kw_only=True)
class Workspace:
    """The arguments of `TerraformCloud`, which cannot be imported without starting Node."""

    organization: str
    workspace: str | None = None
    hostname: str | None = None

    @classmethod
    def from_flag(cls, flag: str) -> Self:
        parts = flag.split("/")
        hostname = parts.pop(0) if len(parts) == 3 or (len(parts) == 2 and "." in parts[0]) else None
        has_bad_host = hostname is not None and not re.fullmatch(_HOST, hostname, re.ASCII)
        if len(parts) > 2 or has_bad_host or not all(map(cls.is_name, parts)):
            fix = "write ORGANIZATION, ORGANIZATION/WORKSPACE or HOST/ORGANIZATION/WORKSPACE"
            raise input_error("--terraform-cloud", f"{flag!r} does not name a workspace", fix)
        return cls(organization=parts[0], workspace=parts[1] if parts[1:] else None, hostname=hostname)

    @staticmethod
    def is_name(text: str) -> bool:
        return bool(re.fullmatch(r"[\w-]{1,90}", text, re.ASCII))


@frozen(kw_only=True)
class Bucket:
    endpoint: str
    name: str
    prefix: str
    """What comes before each stack's key: nothing, or folders that end in `/`."""

    @classmethod
    def from_flag(cls, flag: str) -> Self:
        """The error does not repeat the address, which may hold a key."""
        found = re.fullmatch(rf"(https?://{_HOST})/(\w[\w.:-]*)/((?:\w[\w.-]*/)*)/?", f"{flag}/", re.ASCII)
        if not found:
            fix = (
                "write https://HOST/BUCKET or https://HOST/BUCKET/FOLDER, with letters, digits, '-', '_' and "
                "'.'; the keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
            raise input_error("--s3", "this is not the address of a bucket", fix)
        return cls(endpoint=found[1], name=found[2], prefix=found[3])


SharedState = Workspace | Bucket
