"""Networks, subnets, routers and security groups."""
