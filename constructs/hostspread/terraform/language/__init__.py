"""Terraform's expression language, as far as it can be evaluated without a plan."""
