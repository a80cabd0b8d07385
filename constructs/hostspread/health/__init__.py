"""What is wrong with a running project."""
