"""The ways in which a cluster ends a run."""


class ClusterLost(RuntimeError):
    """The head is gone, or there has been no worker for too long. The run can be resumed."""


class ShardFailed(RuntimeError):
    """A piece of work fails on every worker that tries it."""
