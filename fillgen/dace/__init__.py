"""fillgen in DaCe: a library node, its expansions by template name, and a switch that claims every fill.

DaCe's passes are written for maps, so they are shown a map wherever a fill stands (`passes.py`). A template
takes the map's place only when code is generated (`claiming.py`). Importing this changes no program.
"""

# First, because DaCe may import `fillgen.dace_hook`, which must not find the modules below half imported.
import dace  # noqa: F401

from fillgen.dace import claiming  # noqa: F401
from fillgen.dace.expansions import register_templates
from fillgen.dace.lifting import LiftFill, lift_fills
from fillgen.dace.node import FillNode
from fillgen.dace.switch import disable, enable

register_templates()

__all__ = ["FillNode", "LiftFill", "disable", "enable", "lift_fills", "register_templates"]
