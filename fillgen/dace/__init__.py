"""fillgen in DaCe: a library node, its expansions by template name, and a switch for the front end.

Importing this registers the expansions and changes no program.
"""

from fillgen.dace.expansions import register_templates
from fillgen.dace.lifting import LiftFill, lift_fills
from fillgen.dace.node import FillNode
from fillgen.dace.switch import disable, enable

register_templates()

__all__ = ["FillNode", "LiftFill", "disable", "enable", "lift_fills", "register_templates"]
