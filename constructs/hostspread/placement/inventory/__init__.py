"""The inventory file: `schema` has its keys, and `parsing` reads one."""
