import pytest

from cluster import RayEvaluator
from cluster.connection import connect


def pytest_collection_modifyitems(items):
    """The studies take longest. Begun last, they would leave the other process idle."""
    items.sort(key=lambda item: item.path.name != "test_study.py")


@pytest.fixture(scope="session")
def ray_evaluator():
    """Two actors on the test run's one embedded cluster.

    The cluster has a third core, so while this is open `RayEvaluator(workers=1)` gives another, with one actor.
    """
    with connect("local", cores=3), RayEvaluator(workers=2) as evaluator:
        yield evaluator
