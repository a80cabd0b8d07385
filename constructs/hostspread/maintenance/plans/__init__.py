"""Terraform's side of the engine: from a plan to tasks, and from a step to an apply."""
