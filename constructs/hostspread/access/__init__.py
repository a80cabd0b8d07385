"""How to reach each server, and running the user's commands for it."""
