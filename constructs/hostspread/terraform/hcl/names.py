"""The names of what is added to the copy of a folder."""

import re

OURS = "made_by_hostspread_"
"""Starts each of them. It differs from the start of the gate's names, which are set aside in a plan."""
PROBE = f"{OURS}probe_"
NULLS = f"{OURS}nulls"
STAND_IN = f"{OURS}for_"
LATER = f"terraform_data.{OURS}later"
"""Whatever waits for this is left for an apply, which never comes."""
UNKNOWN = f"local.{OURS}unknown"
ALL_OF = f"{OURS}all_of_"
"""A local with a block's instances. Terraform would gather them anew for each one that refers to them."""
TOO_MANY = f"{OURS}too_many"


def name_for(prefix: str, address: str) -> str:
    return prefix + address.replace(".", "--")


def with_addresses(text: str) -> str:
    """The user's own addresses, in place of the locals that stand for them."""
    return re.sub(rf"local\.{ALL_OF}(data--)?(\w+?)--", lambda m: f"{'data.' if m[1] else ''}{m[2]}.", text)
