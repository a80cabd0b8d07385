"""What tests and benchmarks share. `docs/development.md` shows how to use it."""
