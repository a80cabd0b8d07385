"""What runs inside a lab's processes, one OpenStack project to each.

Imports are local to functions, because each project sets global state as it loads.
"""
