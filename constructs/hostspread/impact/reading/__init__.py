"""Reads from a plan what it does to running servers, their data and their traffic."""

from hostspread.impact.reading.plan import read_disruption

__all__ = ["read_disruption"]
