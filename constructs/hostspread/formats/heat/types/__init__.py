"""Resource types. Each is a function from a `HeatResource` to an `Outcome`, which `table.py` lists."""
