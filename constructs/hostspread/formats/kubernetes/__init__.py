"""Kubernetes StatefulSets and Deployments: each becomes a pool, with one server for each replica."""
