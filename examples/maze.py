"""Lehman and Stanley's hard maze, in which the way toward the goal is a dead end. Run: python examples/maze.py"""

import math

import numba
import numpy as np

from neat_core import evolve

WALLS = tuple(tuple(map(float, wall)) for wall in [
    (5, 5, 200, 5), (200, 5, 200, 200), (200, 200, 5, 200), (5, 200, 5, 5), (5, 49, 57, 53), (56, 54, 56, 157),
    (57, 106, 158, 162), (77, 200, 108, 164), (5, 80, 33, 121), (200, 146, 87, 91), (56, 55, 133, 30),
])  # fmt: skip
GOAL_X, GOAL_Y, NEAR = 31, 20, 5


@numba.njit
def free_range(x, y, angle):
    """The share of 100 units that lies before the first wall."""
    dx, dy, nearest = 100 * math.cos(math.radians(angle)), 100 * math.sin(math.radians(angle)), 1.0
    for x0, y0, x1, y1 in WALLS:
        first_end, second_end = (x0 - x) * dy - (y0 - y) * dx, (x1 - x) * dy - (y1 - y) * dx
        if first_end * second_end < 0:  # they lie on either side of the ray's line
            share = ((x0 - x) * (y1 - y0) - (y0 - y) * (x1 - x0)) / (first_end - second_end)
            nearest = share if 0 <= share < nearest else nearest
    return nearest


@numba.njit
def sense(x, y, heading, seen):
    """Six range finders, and four sectors of which one flags the goal's direction."""
    for index, angle in enumerate((-90, -45, 0, 45, 90, 180)):
        seen[index] = free_range(x, y, heading + angle)
    seen[6:] = 0
    seen[6 + math.floor((math.degrees(math.atan2(GOAL_Y - y, GOAL_X - x)) - heading + 45) / 90) % 4] = 1


@numba.njit
def collides(x, y):
    for x0, y0, x1, y1 in WALLS:
        if x < min(x0, x1) - 8 or x > max(x0, x1) + 8 or y < min(y0, y1) - 8 or y > max(y0, y1) + 8:
            continue
        along = min(max(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2), 0), 1)
        if (x0 + along * (x1 - x0) - x) ** 2 + (y0 + along * (y1 - y0) - y) ** 2 < 8**2:
            return True
    return False


@numba.njit
def move(robot, action, seen):
    """One step. Write what the robot then sees, and return its distance from the goal."""
    x, y, heading, turning, speed = robot
    turning = min(max(turning + min(max(action[0], -0.5), 0.5), -3), 3)
    speed = min(max(speed + min(max(action[1], -0.5), 0.5), -3), 3)
    ahead = x + speed * math.cos(math.radians(heading)), y + speed * math.sin(math.radians(heading))
    x, y = (x, y) if collides(*ahead) else ahead
    robot[0], robot[1], robot[2], robot[3], robot[4] = x, y, heading + turning, turning, speed
    sense(x, y, heading + turning, seen)
    return math.hypot(GOAL_X - x, GOAL_Y - y)


def fitness(network, random):
    """Minus the distance from the goal at the end, and as the behaviour the robot's last place."""
    robot, seen = np.array([36.0, 184, 0, 0, 0]), np.zeros(10, np.float32)
    sense(*robot[:3], seen)
    for _ in range(400):
        if (distance := move(robot, network(seen), seen)) <= NEAR:
            break
    return -distance, robot[:2]


def solve(seed=0, weight=1, function=fitness):
    settings = {"novelty.weight": weight, "evolution.generations": 250_000 // 150}
    return evolve(function, inputs=10, outputs=2, target_fitness=-NEAR, trials=0, seed=seed, settings=settings)


if __name__ == "__main__":
    result = solve()
    print(f"{result.network} after {len(result.history)} generations ends at a distance of {-result.fitness:.1f}")
