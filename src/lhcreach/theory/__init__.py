"""Built-in UFO models."""

from types import MappingProxyType

from lhcreach.theory.four_heavy import four_heavy
from lhcreach.theory.top import top
from lhcreach.theory.ufo import ufo_files
from lhcreach.theory.vlq import vlq

BUILT_IN_MODELS = MappingProxyType({"four-heavy": four_heavy, "top": top, "vlq": vlq})

__all__ = ["BUILT_IN_MODELS", "ufo_files"]
