"""Runs shards on Ray. Ray itself is imported only once an evaluator connects, as it reads its settings at import."""

from cluster.evaluator import RayEvaluator, open_evaluator

__all__ = ["RayEvaluator", "open_evaluator"]
