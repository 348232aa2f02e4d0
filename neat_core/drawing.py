"""The public name of `draw`."""

from neat_core.model.drawing import draw

__all__ = ["draw"]
