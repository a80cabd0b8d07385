"""Compositions of the constructs that several callers share."""
