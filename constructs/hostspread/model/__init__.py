"""Servers, groups, pools and clouds as frozen values, and the pure functions on them."""
