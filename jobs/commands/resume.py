from jobs.commands.options import Overrides, RunPath
from jobs.runs.stopping import Stop, on_signals


def resume(run: RunPath, overrides: Overrides = None) -> None:
    """Go on with a run that stopped or died, or extend a finished one."""
    with on_signals(Stop()) as stop:  # before the imports, which take a while
        from jobs.job import with_overrides
        from jobs.runs.folder import RunFolder
        from jobs.runs.launch import start_or_resume

        start_or_resume(with_overrides(RunFolder.existing(run).read_job(), overrides or []), run, stop)
