"""Heat templates (HOT).

language/     evaluates parameters, conditions and functions, and knows no resource type
stack.py      walks a template; composition.py and groups.py expand what nests
types/        one function for each resource type, which adds plain values to a `Plan`
construct.py  turns the plan into constructs, through builder.py
"""
