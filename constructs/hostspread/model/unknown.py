"""A value that cannot be known before an apply."""

from attrs import field, frozen

from hostspread.findings import Finding, not_known

USE_A_PLAN = "give check a plan from `terraform show -json`, or write the value out"


@frozen
class Unknown:
    """`reason` completes "it is unknown, because …"."""

    reason: str
    fix: str = field(default=USE_A_PLAN, kw_only=True)

    def plain(self) -> "Unknown":
        """For a value that is made from this one, and so is no longer any resource's id."""
        return Unknown(self.reason, fix=self.fix)

    def finding(self, place: str, what: str) -> Finding:
        return not_known(place, what, self.reason, self.fix)
