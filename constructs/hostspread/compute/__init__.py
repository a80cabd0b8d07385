"""Servers, their groups and volumes, and what operators prepare for them."""
