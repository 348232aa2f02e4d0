"""The ways a command ends when its work can be taken up again."""


class RunsFailed(Exception):
    """A study went through all its runs, and some of them failed."""


class Stopped(Exception):
    """The work ended early and is resumable. The message says why, and how to go on."""
