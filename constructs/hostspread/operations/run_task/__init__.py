"""`run-task`: serves `guard` to Terraform Cloud, so that a merge cannot take a quorum down.

server.py    takes requests, and keeps the queue
protocol.py  the service's side: its request, the plan, and the result
judge.py     judges one plan, in a process of its own
"""
