"""Names in Designate for what the other constructs make."""
