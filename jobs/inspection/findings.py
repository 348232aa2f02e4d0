"""Inspecting what a command line names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from jobs.inspection.draft import Draft
from jobs.inspection.guessing import guess_settings
from jobs.inspection.overview import Overview, overview_of
from jobs.inspection.sorting import SortedFiles, sort_files
from jobs.tables.samples import request_for
from neat_core.data.file_format import FileFormat
from neat_core.errors import InputError
from neat_core.names import counted, listed
from neat_core.settings.presets import Values

_MOST_OTHER_KINDS = 5


@dataclass
class Findings:
    files: Sequence[Path]
    draft: Draft
    overview: Overview | None = None
    problem: str | None = None  # why training would refuse, whatever is filled in
    passed_over: list[str] = field(default_factory=list)
    others: list[Findings] = field(default_factory=list)  # on files with other columns

    def as_json(self) -> Values:
        figures = asdict(self.overview) if self.overview else {}
        return figures | {
            "problem": self.problem,
            "passed_over": self.passed_over,
            "guesses": {key: proposal._asdict() for key, proposal in self.draft.proposals.items()},
            "job": self.draft.text() + "\n" if self.draft.changes_the_job else None,
            "others": [other.as_json() for other in self.others],
        }


def inspect_files(given: Values) -> Findings:
    """`given` has only the settings that the user gave."""
    draft = Draft(given)
    job = draft.job()
    request_for(job)  # refuses a job without files to read
    if job.data.targets and job.data.windows:
        with suppress(InputError):  # a whole job needs no guess, unless training would refuse it
            overview = overview_of(job)
            return Findings(list(map(Path, overview.files)), draft, overview, overview.problem)
    findings, found = _inspect(given)
    findings.passed_over = list(_passed_over(found))
    for files in found.other_kinds[:_MOST_OTHER_KINDS]:
        with suppress(InputError):  # they are named, and no part of the job
            findings.others.append(_inspect({"data": {"files": list(map(str, files)), **_format_of(given)}})[0])
    return findings


def _inspect(given: Values) -> tuple[Findings, SortedFiles]:
    draft = Draft(given)
    found = sort_files(draft.job())
    findings = Findings(found.recordings, draft)
    try:
        guess_settings(draft, found)
        findings.overview = overview_of(draft.job())
        findings.problem = findings.overview.problem
    except InputError as error:
        findings.problem = str(error)
    return findings, found


def _format_of(given: Values) -> Values:
    """The settings under which the files were first read."""
    return {key: value for key, value in given["data"].items() if key in FileFormat.model_fields and key != "ignore"}


def _passed_over(found: SortedFiles) -> Iterator[str]:
    if others := [file.name for files in found.other_kinds for file in files]:
        yield f"Passed over {counted(len(others), 'file')} with other columns: {listed(others, most=5)}."
    if found.unreadable:
        first = next(iter(found.unreadable.values()))
        yield f"Warning: passed over {counted(len(found.unreadable), 'file')} that cannot be read. {first}"
