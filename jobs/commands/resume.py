from jobs.commands.options import Overrides, RunPath
from jobs.runs.stopping import Stop, on_signals


def resume(run: RunPath, overrides: Overrides = None) -> None:
    """Go on with a run or study that stopped or died, or extend a finished one."""
    with on_signals(Stop()) as stop:  # before the imports, which take a while
        from jobs.job import read_given, with_overrides
        from jobs.runs.launch import start_or_resume
        from jobs.storage.folder import RunFolder
        from jobs.studies import launch as studies
        from jobs.studies.folder import StudyFolder

        if (study := StudyFolder(run)).holds_study:
            studies.start_or_resume(read_given([str(study.job)], None, overrides or []), run, stop)
            return
        start_or_resume(with_overrides(RunFolder.existing(run).read_job(), overrides or []), run, stop)
