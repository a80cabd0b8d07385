"""Benchmarks, one topic to a file: `python -m benchmarks.TOPIC`, or all of them with `make bench`."""
