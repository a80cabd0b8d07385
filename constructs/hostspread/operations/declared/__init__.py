"""`declared`: what a stack asks for, with its real values, for a user's own tests."""
