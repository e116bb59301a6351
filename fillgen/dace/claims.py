"""Which maps fillgen may replace with a template when code is generated."""

from dataclasses import dataclass

import dace

# A map that stands for a fill node says so in the label of its tasklet. Passes copy, nest and rename maps,
# but they keep that label, and so does a saved SDFG.
AUTOMATIC_LABEL = "fillgen_store"
PURE_LABEL = "fillgen_pure_store"  # the user asked for a map, so it stays one


@dataclass
class _Switch:
    on: bool = False


switch = _Switch()


def remember_switch(sdfg: dace.SDFG) -> None:
    """An SDFG that was made within `with enable():` is often compiled after that block has ended."""
    if switch.on:
        sdfg.root_sdfg._made_with_fillgen = True  # copies inherit it, and it is neither saved nor hashed


def covers_all_maps(sdfg: dace.SDFG) -> bool:
    return switch.on or getattr(sdfg, "_made_with_fillgen", False)
