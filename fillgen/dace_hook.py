"""Switches fillgen on in a DaCe program that does not import it, and in the processes that it starts.

With `DACE_call_hooks=fillgen.dace_hook.enabled` in the environment, `import dace` imports this module. It
lies outside `fillgen.dace`, because DaCe cannot find a module in a package that is still being imported.
"""

from fillgen.dace.switch import enable

enable()


def enabled(_sdfg: object) -> None:
    """DaCe's setting must name a function, which it calls before each program. The import did the work."""
