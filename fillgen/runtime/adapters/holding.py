"""Keeps arrays alive until a fill on a side stream is done, where their allocator cannot be told to wait."""

import collections
from collections.abc import Callable
from typing import Any

held: collections.deque[tuple[Callable[[], bool], Any]] = collections.deque()


def hold(is_done: Callable[[], bool], arrays: Any) -> None:
    held.append((is_done, arrays))


def release_finished() -> None:
    """Each step on the deque is atomic, so threads need no lock, which a fork could leave taken."""
    while held:
        try:
            oldest = held.popleft()
        except IndexError:
            return
        if not oldest[0]():
            held.appendleft(oldest)
            return
