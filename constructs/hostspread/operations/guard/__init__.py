"""`guard`: fail a plan that takes down too much at once."""

from hostspread.operations.guard.guarding import guard, guard_plan

__all__ = ["guard", "guard_plan"]
