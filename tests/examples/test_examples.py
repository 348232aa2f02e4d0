import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(script):
    return subprocess.run([sys.executable, EXAMPLES / script], capture_output=True, text=True, check=True).stdout


def test_xor_is_solved():
    probabilities = [float(line.split()[-1]) for line in output_of("xor.py").splitlines()[1:]]
    assert probabilities == pytest.approx([0, 1, 1, 0], abs=0.5)


def test_the_input_of_two_steps_ago_is_recalled():
    assert float(output_of("recall.py").split()[-1]) <= 0.1


def test_two_poles_are_balanced_without_velocities():
    assert output_of("double_pole.py").endswith("lasts 100000 actions.\n")


def test_novelty_finds_the_way_through_the_maze():
    assert float(output_of("maze.py").split()[-1]) <= 5


def test_hyperneat_finds_the_large_box():
    assert float(output_of("boxes.py").split()[-1]) <= 1


def test_cartpole_is_solved():
    assert float(output_of("cartpole.py").split()[-2]) >= 475
