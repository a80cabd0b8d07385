"""`import`: write a program for what already runs, so that Terraform takes it over with nothing rebuilt."""

from hostspread.operations.importing.project import import_project

__all__ = ["import_project"]
