"""`check`: say whether a topology will schedule, and what it survives."""

from hostspread.operations.check.checking import check, check_deployments

__all__ = ["check", "check_deployments"]
