"""One package for each command, with its rules, its report and its Python function."""
