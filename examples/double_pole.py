"""Two poles on one cart, without being told any velocity: a task for memory. Run: python examples/double_pole.py"""

import math

import numba
import numpy as np

from neat_core import evolve

ACTIONS = 100_000


@numba.njit
def pole(angle, speed, length, mass):
    """A pole's pull, its force on the cart, the mass that it adds to the cart's, and the cosine of its angle."""
    sin, cos = math.sin(angle), math.cos(angle)
    pull = -9.8 * sin + 0.000002 * speed / (mass * length)
    return pull, mass * (length * speed**2 * sin + 0.75 * cos * pull), mass * (1 - 0.75 * cos**2), cos


@numba.njit
def slopes(state, force):
    _, long, short, speed, long_speed, short_speed = state
    pull1, force1, mass1, cos1 = pole(long, long_speed, 0.5, 0.1)
    pull2, force2, mass2, cos2 = pole(short, short_speed, 0.05, 0.01)
    cart = (force + force1 + force2) / (1 + mass1 + mass2)
    turn1, turn2 = -0.75 * (cart * cos1 + pull1) / 0.5, -0.75 * (cart * cos2 + pull2) / 0.05
    return speed, long_speed, short_speed, cart, turn1, turn2


@numba.njit
def push(state, action, seen):
    """Two Runge-Kutta steps of 0.01 s. Write what the network sees, and return whether all is within bounds."""
    force = 10 * min(max(action, -1.0), 1.0)
    start, trial = np.empty((2, 6))
    for _ in range(2):
        for index in range(6):
            start[index] = trial[index] = state[index]
        for share, ahead in (1, 0.005), (2, 0.005), (2, 0.01), (1, 0.0):
            for index, slope in enumerate(slopes(trial, force)):
                state[index] += 0.01 / 6 * share * slope
                trial[index] = start[index] + ahead * slope
    seen[0], seen[1], seen[2] = state[0] / 4.8, state[1] / 0.52, state[2] / 0.52
    return abs(state[0]) <= 2.4 and max(abs(state[1]), abs(state[2])) <= math.radians(36)


def fitness(network, random):
    """The actions for which both poles stay up."""
    state, seen = np.array([0, 0.07, 0, 0, 0, 0]), np.array([0, 0.07 / 0.52, 0])
    for action in range(ACTIONS):
        if not push(state, float(network(seen)[0]), seen):
            return action
    return ACTIONS


def solve(seed=0, function=fitness):
    return evolve(function, 3, 1, target_fitness=ACTIONS, trials=0, seed=seed, settings={"network.recurrent": True})


if __name__ == "__main__":
    result = solve()
    print(f"{result.network} after {len(result.history)} generations lasts {result.fitness:.0f} actions.")
