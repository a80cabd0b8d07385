"""Runs a service on threads, and on few of them."""

import os
from importlib import import_module
from typing import Any


def choose_over_eventlet(service: str) -> None:
    """Each project has its own way to say so."""
    os.environ[f"OS_{service.upper()}_DISABLE_EVENTLET_PATCHING"] = "true"
    if service in ("nova", "cinder"):
        import_module(f"{service}.monkey_patch").patch(backend="threading")
    elif service == "neutron":
        import_module("neutron")
    else:
        from oslo_service import backend

        backend.init_backend(backend.BackendType.THREADING)


def reuse_idle_workers() -> None:
    """futurist adds a thread for every task until a pool is full, and each idle one wakes every second.

    With pools for every host, Nova would grow to 800 threads that do little but fight over the GIL.
    """
    from futurist import ThreadPoolExecutor

    spin_up = ThreadPoolExecutor._maybe_spin_up

    def when_all_are_busy(self: Any) -> bool:
        return self._work_queue.unfinished_tasks >= len(self._workers) and bool(spin_up(self))

    ThreadPoolExecutor._maybe_spin_up = when_all_are_busy
