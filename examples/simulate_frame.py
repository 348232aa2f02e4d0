"""Simulate accelerometers on a three-storey frame that is healthy, or has one storey weakened by 8%.

Usage: python simulate_frame.py FOLDER

Each day has its own temperature, which scales every stiffness, and each recording its own level of random ground
motion. Damage shifts the modes by about as much as temperature does, and leaves the signal's level alone.
Writes FOLDER/dayNN/STATE.csv, in milli-g at 100 Hz.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.linalg import eigh
from scipy.signal import cont2discrete, lfilter

STOREYS, FIRST_MODE_HZ, STIFFNESS_LOST = 3, 6.0, 0.08
RATE, SECONDS, SETTLING_SECONDS, DAYS = 100, 60, 10, 16
DAMPING, SENSOR_NOISE, TEMPERATURE_EFFECT = 0.01, 0.05, 0.03


def floor_accelerations(springs, random):
    above = np.append(springs[1:], 0)
    stiffness = np.diag(springs + above) - np.diag(springs[1:], 1) - np.diag(springs[1:], -1)
    squares, shapes = eigh(stiffness)
    ground = random.standard_normal((SECONDS + SETTLING_SECONDS) * RATE)
    floors = 0
    for omega, shape in zip(np.sqrt(squares), shapes.T, strict=True):
        mode = [2 * DAMPING * omega, omega**2], [1, 2 * DAMPING * omega, omega**2]
        numerator, denominator, _ = cont2discrete(mode, 1 / RATE, "foh")
        floors = floors + np.outer(lfilter(numerator[0], denominator, ground), shape * shape.sum())
    floors = floors[SETTLING_SECONDS * RATE :]
    return floors + SENSOR_NOISE * floors.std() * random.standard_normal(floors.shape)


def simulate(folder):
    random = np.random.default_rng(0)
    spring = (np.pi * FIRST_MODE_HZ / np.sin(np.pi / (4 * STOREYS + 2))) ** 2
    header = ",".join(f"floor{storey + 1}" for storey in range(STOREYS))
    for day in range(DAYS):
        warmth = 1 + random.uniform(-1, 1) * TEMPERATURE_EFFECT
        for damaged in range(STOREYS + 1):
            springs = np.full(STOREYS, spring * warmth)
            if damaged:
                springs[damaged - 1] *= 1 - STIFFNESS_LOST
            signal = floor_accelerations(springs, random) * 30 * 2 ** random.uniform(-1, 1)
            path = folder / f"day{day:02}" / (f"storey{damaged}.csv" if damaged else "healthy.csv")
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(path, signal.round(), "%d", ",", header=header, comments="")


if __name__ == "__main__":
    simulate(Path(sys.argv[1]))
