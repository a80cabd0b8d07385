"""The inventory file: `schema` has its keys, `parsing` reads one, and `live` makes one from a cloud.

Only `live` needs openstacksdk.
"""
