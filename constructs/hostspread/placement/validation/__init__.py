"""What the provider or an API refuses or rewrites, so that the configuration alone shows it."""
