"""The ways in which a cluster ends a run."""

RESUMABLE = 75  # the exit status of work that can be taken up again: EX_TEMPFAIL, which only POSIX names


class ClusterLost(RuntimeError):
    """The head is gone, or there has been no worker for too long. The run can be resumed."""


class ShardFailed(RuntimeError):
    """A piece of work fails on every worker that tries it."""
