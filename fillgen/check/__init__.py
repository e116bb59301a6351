"""The conformance suite: builds a template's output, runs it, and compares every byte with NumPy."""

from fillgen.check.runner import Batch, Failure, run

__all__ = ["Batch", "Failure", "run"]
