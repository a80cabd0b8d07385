"""Sets up a checkout. All but `conda` runs on a bare Python, so it uses the standard library alone."""
