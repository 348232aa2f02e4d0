"""The findings as text. With a job file in it, the whole text is one."""

from collections.abc import Iterator, Sequence

from jobs.inspection.draft import FILL_IN, comment, printable
from jobs.inspection.findings import Findings
from jobs.inspection.overview import Overview, Share
from jobs.text import duration, text_table
from neat_core.names import counted, listed

_MOST_ROWS = 30


def printout(findings: Findings) -> str:
    lines = list(_report(findings))
    if not findings.draft.changes_the_job:
        return "\n".join(map(printable, lines))
    statuses = {proposal.status for proposal in findings.draft.proposals.values()}
    to_do = f"check each guess, replace {FILL_IN}" if "to fill in" in statuses else "check each guess"
    lines += ["", f"Save all this as job.yaml, {to_do}, and run: neat-cluster train job.yaml --out RUN"]
    return "\n".join([*map(comment, lines), findings.draft.text()])


def _report(findings: Findings) -> Iterator[str]:
    if findings.overview:
        if findings.draft.changes_the_job:
            yield "If the guesses in the job below are right:"
        yield from _summary(findings.overview)
    yield from findings.passed_over
    if findings.problem:
        yield from f"Training would be refused: {findings.problem}".split("\n")
    if findings.overview:
        yield from _table("Subject", "Classes", findings.overview.subjects)
        yield from _table("Class", "Subjects", findings.overview.classes)
    for other in findings.others:
        yield ""
        guessed = [key for key, proposal in other.draft.proposals.items() if proposal.status == "guess"]
        under = f", with guesses for {listed(guessed)}" if guessed else ""
        yield f"On its own, {listed((file.name for file in other.files), most=3)}{under}:"
        yield from (f"  {line}" for line in (_summary(other.overview) if other.overview else [other.problem]))


def _summary(overview: Overview) -> Iterator[str]:
    subjects = counted(len(overview.subjects), "subject") if overview.subjects else "no subjects"
    target = f"{len(overview.classes):,} classes" if len(overview.classes) != 1 else "1 class"
    if not overview.classes:
        target = counted(len(overview.target), "numeric target") if overview.target else "no labels"
    noun = "feature" if overview.recordings is None else "channel"
    read = f"{counted(overview.rows, 'row')} in {counted(len(overview.files), 'file')}"
    yield f"{read}: {subjects}, {target}, {counted(len(overview.channels), noun)}."
    yield f"{noun.capitalize()}s: {listed(overview.channels, most=20)}."
    if overview.recordings is None:
        yield "Read as a table: without data.windows, each row is one example."
    else:
        length = _length(overview.seconds) or counted(overview.samples, "sample")
        giving = f", giving {counted(overview.windows, 'window')}" if overview.windows is not None else ""
        yield f"{counted(overview.recordings, 'recording')}, {length} in all{giving}."
    if not overview.subjects:
        yield "Without subjects, rows are held out, and the score says nothing about new people or machines."
    elif not overview.subject:
        yield "Each file counts as another subject."
    absent = [] if overview.breaks or not overview.rates else ["breaks"]
    absent += [] if overview.copied_rows else ["copied recordings"]
    if absent:
        yield f"Found no {' and no '.join(absent)}."
    yield from overview.notes


def _table(title: str, meets: str, shares: Sequence[Share]) -> Iterator[str]:
    if not shares:
        return
    rows = [(each.name, f"{each.samples:,}", _length(each.seconds), each.meets or None) for each in shares[:_MOST_ROWS]]
    columns = zip((title, "Samples", "Duration", meets), *rows, strict=True)
    yield ""
    yield from text_table(list(zip(*(column for column in columns if any(column[1:])), strict=True)))
    if len(shares) > _MOST_ROWS:
        yield f"  and {len(shares) - _MOST_ROWS:,} more, which --json lists"


def _length(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return f"{seconds:.3g} s" if seconds < 60 else duration(seconds)
