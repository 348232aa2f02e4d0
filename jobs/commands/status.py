import json

from jobs.commands.options import AsJson, RunPath


def status(run: RunPath, as_json: AsJson = False) -> None:
    """Show a run's state, progress, speed, time left and best score."""
    from jobs.runs.folder import RunFolder
    from jobs.runs.status import describe_status, read_status

    folder = RunFolder.existing(run)
    found = read_status(folder)
    print(json.dumps(found, indent=2) if as_json else describe_status(found, folder))
