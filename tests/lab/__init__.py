"""A real OpenStack control plane with fake hosts, on loopback. `docs/development.md` describes it.

`services/` runs in the lab's own environment, and imports only `layout`, `journal` and `etcd_request` from
here. The rest runs in `.venv`.
"""
