"""What a user lets a plan do although the gate would refuse it.

The gate prints and reads the same text in Terraform's language: `HARM,HARM@TIME`.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

VARIABLE = "hostspread_allow"
ENVIRONMENT_VARIABLE = f"TF_VAR_{VARIABLE}"

OFFERED_HOURS = 12
"""How long the value in a refusal lasts. A pull request may wait some hours for its review."""
LONGEST_HOURS = 24
"""A value that would last longer counts for nothing, so that none can be set for good."""


def allowed_harms(value: object, now: datetime) -> frozenset[str]:
    """The harms that a value allows at this time, such as `outage:db`. Any other text allows none."""
    harms, _, time = str(value).strip().partition("@")
    try:
        lasts = datetime.fromisoformat(time) - now
    except (TypeError, ValueError):
        return frozenset()
    if timedelta() <= lasts <= timedelta(hours=LONGEST_HOURS):
        return frozenset(harms.split(","))
    return frozenset()


def consent_to(harms: Iterable[str], now: datetime) -> str:
    until = now.astimezone(UTC) + timedelta(hours=OFFERED_HOURS)
    return f"{','.join(harms)}@{until:%Y-%m-%dT%H:%M:%SZ}"
