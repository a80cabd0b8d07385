"""Load balancers, in Octavia."""
