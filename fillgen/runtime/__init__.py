"""Compiles rendered code, keeps the libraries, and calls them on live arrays."""
