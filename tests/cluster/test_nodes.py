"""Several real Ray nodes on loopback, which come and go during a run."""

import os
from contextlib import contextmanager

import pytest

from cluster import RayEvaluator
from cluster.environment import changed_environment, embedded_environment, node_folder
from cluster.errors import ClusterLost
from neat_core.errors import InputError
from tests.ray_helpers import finished_model, in_own_process, new_learner, on_each_worker, undisturbed_model


@contextmanager
def head_without_cores():
    quick_to_miss_a_node = {"RAY_health_check_initial_delay_ms": "0", "RAY_health_check_period_ms": "300"}
    # Were results sent inside their replies, none would depend on a node's object store.
    small_replies = {"RAY_max_direct_call_object_size": "1000"}
    with node_folder() as folder:
        os.environ.update(embedded_environment(folder) | quick_to_miss_a_node | small_replies)
        from ray.cluster_utils import Cluster

        yield Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": False}, shutdown_at_exit=False)


def node_of_worker():
    import ray

    return ray.get_runtime_context().get_node_id()


@in_own_process()
def test_the_model_is_the_same_when_nodes_come_and_go(tmp_path):
    expected = undisturbed_model()
    with head_without_cores() as cluster:
        first = cluster.add_node(num_cpus=1)
        with RayEvaluator(cluster.address) as evaluator:
            learner = new_learner(evaluator)  # the first node makes the training rows
            assert learner.step()["workers"] == 1

            second = cluster.add_node(num_cpus=1)
            assert set(on_each_worker(evaluator, 2, node_of_worker).values()) == {first.node_id, second.node_id}
            assert learner.step()["workers"] == 2

            cluster.remove_node(first, allow_graceful=False)
            learner.step()
            third = cluster.add_node(num_cpus=1)
            cluster.remove_node(second, allow_graceful=False)  # now no node that ever held the rows is left
            assert finished_model(learner) == expected
            assert list(on_each_worker(evaluator, 1, node_of_worker).values()) == [third.node_id]


@in_own_process()
def test_a_cluster_that_cannot_work_says_why(tmp_path):
    (tmp_path / "other/neat_core").mkdir(parents=True)
    (tmp_path / "other/neat_core/__init__.py").touch()
    with head_without_cores() as cluster, RayEvaluator(cluster.address, wait_seconds=1) as without_workers:
        with pytest.raises(ClusterLost, match="no worker for 1 s"):
            without_workers.map(max, 0, [1])

        with changed_environment({"PYTHONPATH": str(tmp_path / "other")}):
            node = cluster.add_node(num_cpus=1)
        with RayEvaluator() as evaluator, pytest.raises(InputError, match=f"worker {os.uname().nodename} has neat-clu"):
            evaluator.map(max, 0, [1])
        cluster.remove_node(node, allow_graceful=False)

        from cluster import pool

        pool.SILENT_HEAD_SECONDS = 2
        with RayEvaluator() as evaluator, pytest.raises(ClusterLost, match="head has not answered"):
            cluster.head_node.kill_gcs_server()
            evaluator.map(max, 0, [1])
