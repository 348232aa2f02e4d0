"""Point at the centre of the larger of two boxes: a task for HyperNEAT. Run it with: python examples/boxes.py"""

from itertools import product

import numpy as np

from neat_core import Substrate, evolve


def trials(zoom):
    """75 pictures of 11 × 11 cells, each `zoom` pixels wide, and the large box's centre in each."""
    pictures, centres = [], []
    for row, column, step in product(range(1, 11, 2), range(1, 11, 2), [(0, 5), (5, 0), (5, 5)]):
        centre = np.clip(np.add((row, column), step) % 11, 1, 9)  # it wraps at the border, and stays whole
        cells = np.zeros((11, 11), np.float32)
        cells[row, column] = cells[centre[0] - 1 : centre[0] + 2, centre[1] - 1 : centre[1] + 2] = 1
        pictures.append(cells.repeat(zoom, axis=0).repeat(zoom, axis=1).ravel())
        centres.append(centre * zoom + zoom // 2)
    return np.array(pictures), np.array(centres)


TRIALS = {1: trials(1), 3: trials(3)}


def miss(network, zoom=1):
    """The mean distance, in pixels, from the most active output to the centre."""
    pictures, centres = TRIALS[zoom]
    answers = np.transpose(np.divmod(network(pictures).argmax(axis=1), 11 * zoom))
    return np.linalg.norm(answers - centres, axis=1).mean()


def fitness(network, random):
    return -miss(network)


def retina(side):
    return Substrate(inputs={"grid": [side, side]}, outputs={"grid": [side, side]})


if __name__ == "__main__":
    result = evolve(fitness, substrate=retina(11), generations=100, target_fitness=0, trials=0)
    print(f"At 33 × 33, the same genome misses by {miss(retina(33).network(result.cppn), zoom=3):.2f} pixels.")
    print(f"{result.network} after {len(result.history)} generations misses by {abs(result.fitness):.2f}")
