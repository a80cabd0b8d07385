"""What a plan does to servers, data and traffic."""
