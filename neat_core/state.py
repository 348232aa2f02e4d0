"""A run's state as named arrays, which is what a checkpoint stores."""

import numpy as np

from neat_core.genetics.genome import Population

State = dict[str, np.ndarray]


def population_state(name: str, population: Population) -> State:
    return {f"{name}.{field}": np.asarray(value) for field, value in population._asdict().items()}


def population_from(state: State, name: str) -> Population:
    links, link_starts, nodes, node_starts, inputs, outputs = (
        np.array(state[f"{name}.{f}"]) for f in Population._fields
    )
    return Population(links, link_starts, nodes, node_starts, int(inputs), int(outputs))


def text_state(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def text_from(array: np.ndarray) -> str:
    return array.tobytes().decode()
