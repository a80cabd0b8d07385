"""Sets up a checkout. All but `conda` runs on a bare Python, so it uses the standard library alone."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036 - this is where an older Python is turned away
    sys.exit(f"{sys.executable} is older than Python 3.11. Name a later one, as in `make PYTHON=python3.12`.")
