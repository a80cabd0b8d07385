"""A live cloud, in the form of an inventory file."""
