"""Reads a deployment into a workload, by the provider's argument names."""

from hostspread.placement.reading.deployment import read_workload

__all__ = ["read_workload"]
