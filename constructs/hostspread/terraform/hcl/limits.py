"""How large a folder of HCL may be. Beyond this, Terraform's own time grows with the square of the size."""

from hostspread.findings import InputError, input_error
from hostspread.terraform.hcl.names import TOO_MANY

SECONDS = 120
"""For each run of Terraform."""
MAX_INSTANCES = 1_000
"""Of one `count` or `for_each`."""
MAX_WRITTEN_INSTANCES = 10_000
"""Of all blocks, as far as their numbers are written out."""
MAX_CALLS = 1_000
"""Of modules."""


def bounded(argument: str, source: str) -> str:
    """A `count` or `for_each` that stops the plan if it is too large."""
    size = "tonumber(given)" if argument == "count" else "length(given)"
    return f'[for given in [{source}] : [given][{size} > {MAX_INSTANCES} ? tonumber("{TOO_MANY}") : 0]][0]'


def too_large(place: object, summary: str) -> InputError:
    fix = "split it into several configurations, or check a plan"
    return input_error(str(place), summary, fix, rule="too-large")
