"""How much input is read. docs/files.md states the same figures."""

MIB = 2**20

MAX_TEXT_BYTES = 32 * MIB
"""One YAML or text file."""
MAX_JSON_BYTES = 1024 * MIB
"""One plan or configuration."""
MAX_DEPTH = 100
"""Lists and mappings within each other."""
MAX_VALUES = 500_000
"""Values written in one YAML file."""
MAX_ALIASED_VALUES = 200_000
"""Values that the aliases of one YAML file copy. Text counts once more for each `ALIASED_TEXT_UNIT`."""
ALIASED_TEXT_UNIT = 256
