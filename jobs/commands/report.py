from jobs.commands.options import RunPath


def report(run: RunPath) -> None:
    """Write the report.html of a finished, live or stopped run."""
    from jobs.report.run import write_report
    from jobs.runs.folder import RunFolder

    folder = RunFolder.existing(run)
    write_report(folder)
    print(folder.report)
