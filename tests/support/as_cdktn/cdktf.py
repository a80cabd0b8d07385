"""With this folder on PYTHONPATH, as in `make test-all`, whatever imports `cdktf` gets cdktn."""

import sys

import cdktn

sys.modules[__name__] = cdktn
