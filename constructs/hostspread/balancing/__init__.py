"""What clients reach a service through: load balancers and DNS."""
