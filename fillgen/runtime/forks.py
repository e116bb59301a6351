"""Makes a fork wait while another thread prepares a fill.

The child would otherwise inherit the locks of that thread's imports and of the build cache, with no thread to
release them. Nothing is registered until the first fill.
"""

import functools
import os
import threading


@functools.cache
def no_fork() -> "threading.RLock":
    """Hold it to import, render or compile. Use no `logging` meanwhile, whose lock a fork takes first."""
    lock = threading.RLock()
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
