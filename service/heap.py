"""Giving freed memory back to the system."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def trim_heap() -> None:
    """glibc keeps the gaps that loading and dropping routers leave between their arrays."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
