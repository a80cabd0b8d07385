"""`import`: write a program for what already runs, so that Terraform takes it over with nothing rebuilt."""
