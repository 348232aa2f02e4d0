"""A run's state as named arrays, which is what a checkpoint stores."""

import numpy as np

from neat_core.genome.arrays import LINK, NODE, Population

State = dict[str, np.ndarray]


# Keys are part of the checkpoint's format, so they are spelled out and never taken from Python's names.
def population_state(name: str, population: Population) -> State:
    return {
        f"{name}.links": population.links,
        f"{name}.link_starts": population.link_starts,
        f"{name}.nodes": population.nodes,
        f"{name}.node_starts": population.node_starts,
        f"{name}.inputs": np.array(population.inputs),
        f"{name}.outputs": np.array(population.outputs),
    }


def population_from(state: State, name: str) -> Population:
    return Population(
        links=_completed(state[f"{name}.links"], LINK),
        link_starts=np.array(state[f"{name}.link_starts"]),
        nodes=_completed(state[f"{name}.nodes"], NODE),
        node_starts=np.array(state[f"{name}.node_starts"]),
        inputs=int(state[f"{name}.inputs"]),
        outputs=int(state[f"{name}.outputs"]),
    )


def _completed(stored: np.ndarray, kind: np.dtype) -> np.ndarray:
    """Older checkpoints lack the fields of recurrent genomes."""
    genes = np.zeros(len(stored), kind)
    for field in stored.dtype.names or ():
        genes[field] = stored[field]
    return genes


def within(name: str, state: State) -> State:
    """The state as a part of a larger one."""
    return {f"{name}/{key}": array for key, array in state.items()}


def part_of(state: State, name: str) -> State:
    return {key.removeprefix(f"{name}/"): array for key, array in state.items() if key.startswith(f"{name}/")}


def text_state(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def text_from(array: np.ndarray) -> str:
    return array.tobytes().decode()
