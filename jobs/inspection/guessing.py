"""From the paths that a user names to a draft of the job."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from jobs.inspection import stretches
from jobs.inspection.draft import Draft
from jobs.inspection.layout import LayoutGuess
from jobs.inspection.paths import Part, Paths
from jobs.inspection.pattern import matched, pattern_for
from jobs.inspection.sorting import SortedFiles
from jobs.inspection.survey import Family
from jobs.inspection.timing import guess_timing
from jobs.tables.patterns import fields_of
from jobs.tables.samples import request_for
from jobs.tables.sheets import read_sheets
from neat_core.data.tracks import clocks_by_header
from neat_core.names import listed


def guess_settings(draft: Draft, found: SortedFiles) -> None:
    """If this raises, the draft keeps the guesses so far."""
    data = draft.job().data
    if found.paths:
        _guess_files(draft, found.paths, {}, found.aside)
    layout = LayoutGuess(draft, found.recordings, found.paths, found.sensor)
    if not (found.listing or data.annotations):
        layout.guess_label()
    layout.name_columns()
    layout.guess_subject()
    if found.sensor or found.listing or data.annotations:
        layout.guess_recording()
    if found.paths:
        _guess_files(draft, found.paths, layout.fields, found.aside)
    if not data.join and (found.sensor or "sensor" in layout.sheets[0].fields):
        draft.guess("join", "sensor", "files that differ only in {sensor} were recorded at the same time.")
    if found.listing:
        _guess_annotations(draft, found, found.listing, layout)
    looks_raw = not layout.has_header or "label" in (*layout.fields, *layout.sheets[0].fields)
    del layout  # its sheets would double the memory
    guess_timing(draft, looks_raw)


def _guess_files(draft: Draft, paths: Paths, fields: Mapping[str, Part], aside: Sequence[Path]) -> None:
    draft.proposals.pop("files", None)
    names_the_files = all(name == "subject" and part.distinct == len(paths.files) for name, part in fields.items())
    says_nothing = not fields or (names_the_files and not aside)  # stretches may go by the subject
    if says_nothing and matched(draft.job().data.files, aside) == set(paths.files):
        return
    pattern = pattern_for(paths, fields, aside)
    if says_nothing and pattern.strays:
        pattern = pattern_for(paths, {}, aside)
    if says_nothing and (pattern.strays or len(paths.files) == 1):
        draft.guess("files", list(map(str, paths.files)), "these files are the data.")
        return
    meanings = (f"{{{name}}} is {listed(sorted(set(values)), most=3)}" for name, values in pattern.values.items())
    reason = f"{'; '.join(meanings) or 'these files are the data'}."
    if pattern.misread_fields:
        reason += " A field seems to end at the wrong place."
    if pattern.strays:
        reason += f" It also matches {listed((file.name for file in pattern.strays), most=3)}."
    draft.guess("files", pattern.sources, reason)
    if pattern.splits_subjects:
        question = "auto, once {subject} in the pattern gives each subject one name. Now it gives some of them several."
        draft.ask("subjects", "auto", question)


def _guess_annotations(draft: Draft, found: SortedFiles, listing: Family, layout: LayoutGuess) -> None:
    job = draft.job()
    sheets, _ = read_sheets(found.recordings[:1], request_for(job))
    clock = next((clocks[0] for _, clocks in clocks_by_header(sheets, (), ()) if clocks), None)
    fields = [fields_of(file, job.data.files) for file in found.recordings]
    meaning = stretches.meaning_of(listing, fields, found.recordings, clock)
    setting: dict[str, object] = {"file": _listing_pattern(listing, layout.fields)}
    if meaning and (not listing.has_header or meaning.columns != listing.sheet.names):
        setting["columns"] = meaning.columns
    if meaning and meaning.from_start:
        setting["from_start"] = True
    if found.names:
        setting["names"] = str(found.names)
    reason = f"{listing.files[0].name} lists labelled stretches. Check what its columns mean."
    draft.guess("annotations", setting, reason)


def _listing_pattern(listing: Family, fields: Mapping[str, Part]) -> str:
    """Lists that belong to one recording each get the fields of the recordings."""
    if len(listing.files) == 1:
        return str(listing.files[0])
    paths = Paths(listing.files)
    own: dict[str, Part] = {}
    for name, field in fields.items():
        alike = (part for part in paths.parts if part.before == field.before and set(part.values) & set(field.values))
        if part := next((part for part in alike if part not in own.values()), None):
            own[name] = part
    return pattern_for(paths, own).sources[0]
