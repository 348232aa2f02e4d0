import json

from jobs.commands.options import AsJson, RunPath


def status(run: RunPath, as_json: AsJson = False) -> None:
    """Show a run's state, progress, speed, time left and best score, or how far a study is."""
    from jobs.runs.status import describe_status, read_status
    from jobs.storage.folder import RunFolder
    from jobs.studies.folder import StudyFolder

    if (study := StudyFolder(run)).holds_study:
        from jobs.studies import status as studies

        progress = studies.read_status(study)
        print(json.dumps(progress, indent=2) if as_json else studies.describe_status(progress, study))
        return
    folder = RunFolder.existing(run)
    found = read_status(folder)
    print(json.dumps(found, indent=2) if as_json else describe_status(found, folder))
