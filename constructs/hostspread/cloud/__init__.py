"""Reads a live cloud into plain values, through openstacksdk."""
