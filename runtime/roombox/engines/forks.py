"""A forked child inherits an engine's memory, but neither its threads nor its GPU context."""

import ctypes
import os
import weakref

_parents_own: weakref.WeakSet[object] = weakref.WeakSet()


def never_free_in_a_child(owner: object) -> None:
    """Its destructor would wait for threads that are not there, and hang or crash the child as it exits."""
    _parents_own.add(owner)


def _leak() -> None:
    for owner in _parents_own:
        # A reference held in Python would not do: those are dropped at exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(owner))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leak)
