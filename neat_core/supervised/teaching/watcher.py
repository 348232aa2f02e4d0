"""How a caller follows the teaching, and keeps it from being lost."""

from typing import NamedTuple

from neat_core.evolution.state import State


class Progress(NamedTuple):
    teachers_heard: int
    teachers: int
    generation: int = 0  # of the final population, once all the teachers have been heard
    generations: int = 0
    connections: int = 0


class Watcher:
    """This one does neither."""

    def saved(self) -> State:
        """An earlier state of the same teaching to go on from, or an empty one."""
        return {}

    def advanced(self, progress: Progress, state: State) -> None:
        """A step is complete, and the teaching could go on from `state`."""
