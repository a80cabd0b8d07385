"""The pure part of the engine: values, and the function that decides. It has no cloud and no clock."""
