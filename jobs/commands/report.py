from jobs.commands.options import RunPath


def report(run: RunPath) -> None:
    """Write the report.html of a finished, live or stopped run or study."""
    from jobs.report.run import write_report
    from jobs.storage.folder import RunFolder
    from jobs.studies.folder import StudyFolder
    from jobs.studies.report import write_conclusions

    if (study := StudyFolder(run)).holds_study:
        write_conclusions(study)
        print(study.report)
        return
    folder = RunFolder.existing(run)
    write_report(folder)
    print(folder.report)
