"""A model of Nova's scheduler, and the proofs that rest on it. docs/architecture.md explains the method.

`state`, `simulation`, `solver`, `search` and `remedies` need NumPy or HiGHS, which are slow to load, so
they are imported only once counting has failed to settle the matter.
"""
