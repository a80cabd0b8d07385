"""The HOT language: templates, parameters, environments and functions. It knows no resource type."""
