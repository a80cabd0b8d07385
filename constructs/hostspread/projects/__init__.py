"""What `init` and `import` share: writing a Python program, and the project around it."""
