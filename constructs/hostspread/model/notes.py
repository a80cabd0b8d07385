"""What a synthesized stack tells hostspread's commands, and not Terraform or the cloud.

It stands in a comment of `cdk.tf.json`, so an edit of it changes no resource.
"""

from collections.abc import Mapping

from attrs import field, frozen

COMMENT, NOTES = "//", "hostspread"
COMMANDS = "ready", "before", "after", "join", "leave"
LONGEST_HOLD_SECONDS = 86_400
BACKUP_KEY = "src_backup_id"
"""The item of metadata in which Cinder names the backup that a volume was made from."""
ROLL_RESTORES = "Only `hostspread roll` can give a running server a volume from a snapshot or a backup."


@frozen(kw_only=True)
class UpdatePolicy:
    """How `roll` and `repair` change the members of a pool. Editing it changes no resource.

    Each command is for a shell. It runs in the project's folder, and gets the member in `$HOSTSPREAD_NAME`,
    `$HOSTSPREAD_IP` and other variables. It may be run again, so make it safe to repeat.

    Args:
        ready: Passes for a member that serves. Left out, only a load balancer's monitor can tell.
        before: Runs before a member goes down for a change or a restart, such as a switchover.
        after: Runs when that member serves again.
        join: Runs for a member that is new to a running pool, once its server runs, in place of `after`. It
            is tried until it passes. The members of a new pool do not join.
        leave: Runs for a member that goes for good, before it is shut down, in place of `before`.
        hold_seconds: How long a member must stay ready before the next one goes.
        batch: How many members go at once, as far as the quorum allows.
    """

    ready: str | None = None
    before: str | None = None
    after: str | None = None
    join: str | None = None
    leave: str | None = None
    hold_seconds: int = 0
    batch: int = 1


@frozen(kw_only=True)
class PoolPolicy:
    pool: str
    """As in its members' metadata."""
    policy: UpdatePolicy
    only: tuple[str, ...] = ()
    """For servers that count towards another's quorum: the name of their resource, and their own names."""


@frozen(kw_only=True)
class VolumeSource:
    snapshot_id: str | None = None
    backup_id: str | None = None


@frozen(kw_only=True)
class Notes:
    policies: tuple[PoolPolicy, ...] = ()
    volume_sources: Mapping[str, VolumeSource] = field(factory=dict)
    """By the volume's address."""
