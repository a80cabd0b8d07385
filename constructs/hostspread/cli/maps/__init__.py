"""Draws an audit: zones, hosts and members, for a terminal or as a web page."""
