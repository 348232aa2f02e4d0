"""What a model remembers of its files, and reading others with that.

Files of another layout must not be misread through it. So a file is first read as any file would be, and a
remembered setting of its format comes in only where that does not give the model's columns.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jobs.data_settings import JobData
from jobs.tables import patterns, remembered_labels
from jobs.tables.files import TABLES, find_files, has_suffix
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from neat_core.data.cells import holds_numbers
from neat_core.data.dataset import Column
from neat_core.data.file_format import FileFormat
from neat_core.data.reading import NO_CLOCK, Reading, Recipe
from neat_core.data.recipes import source_columns
from neat_core.data.sheet import Sheet
from neat_core.data.timeline import Timeline
from neat_core.errors import InputError
from neat_core.names import Names, counted, folded, listed
from neat_core.signals.units import PER_SECOND

if TYPE_CHECKING:
    from neat_core.model.model import Model

_MEANINGS = ("not_missing", "rename_labels", "drop_labels", "normalize_probabilities", "join", "subjects")
_PLACES = ("sheet", "variables")  # a file that has the remembered sheet is of the remembered layout
_RISKY = ("encoding", "skip_rows")  # these would also work on a file that does not need them, and spoil it
_NOT_FOR_ALL = (*_RISKY, "decimal", "delimiter")


def to_remember(data: JobData, timeline: Timeline | None, paths: Sequence[str]) -> Reading:
    """A job's reading without the machine's paths, and without what the recipe has in other forms."""
    settings = {name: getattr(data, name) for name in Reading.model_fields}
    settings |= {"missing": (), "subject": None, "rate": None}
    settings["ignore"] = tuple(name for name in data.ignore if folded(name).startswith("column "))  # the unnamed
    if clocked := next((source for source in (timeline.sources if timeline else ()) if source.clock), None):
        unit = next((unit for unit, count in PER_SECOND.items() if count == clocked.per_second), None)
        settings |= {"time": clocked.clock, "time_unit": None if clocked.counts_samples else unit}
    if data.annotations:
        settings["annotations"] = remembered_labels.portable(data.annotations, paths)
    return Reading(**settings)


def completed[Settings: Reading](given: Settings, keys: Collection[str], recipe: Recipe) -> Settings:
    """The settings of which these `keys` were given, with what the model's files meant by their cells and paths."""
    stored = {key: getattr(recipe.reading, key) for key in _MEANINGS}
    if recipe.reading.time == NO_CLOCK:
        stored["time"] = NO_CLOCK
    if given.subject:
        del stored["subjects"]
    return given.model_copy(update={key: value for key, value in stored.items() if key not in keys})


def layouts(recipe: Recipe, sources: Sequence[str | Path]) -> list[str]:
    """The sources. A folder whose files lie in folders of their own, as the model's did, gets the model's patterns."""
    found: list[str | Path] = []
    for source in sources:
        folder = Path(source).expanduser()
        nested = [folder / pattern for pattern in recipe.patterns if "/" in pattern and folder.is_dir()]
        nested = [pattern for pattern in nested if patterns.matches(pattern)]
        found += nested if nested and not _holds_tables(folder, recipe) else [source]
    return list(map(str, found))


def data_files(sources: Sequence[str], reading: Reading, recipe: Recipe) -> tuple[list[Path], list[str]]:
    """The files, and notes. A folder or the shell's * may bring along annotations, and files of no sensor."""
    paths = find_files(sources)
    listings = {reading.annotations, *remembered_labels.located(recipe.reading.annotations, paths).values()}
    names = [name for each in listings if each for name in (each.file, each.names) if name]
    if others := [file for name in names for file in patterns.matches(Path(name).expanduser())]:
        paths = find_files(sources, without=others)
    of_sensors = [path for path in paths if reading.join and patterns.fields_of(path, [*sources, *recipe.patterns])]
    if not 0 < len(of_sensors) < len(paths):
        return paths, []
    strays = sorted(path.name for path in set(paths).difference(of_sensors))
    files = f"{counted(len(strays), 'file')} whose sensor the model's pattern does not tell"
    return of_sensors, [f"Warning: left out {files}: {listed(strays, most=3, width=200)}."]


def spellings(channels: Sequence[Column], recipe: Recipe) -> tuple[str, ...]:
    """The names of channels, and those that they have in the files of their sensors."""
    sensors = recipe.sampling.sensors if recipe.sampling else ()
    own = (channel.name.removeprefix(f"{sensor}_") for channel in channels for sensor in sensors)
    return tuple(dict.fromkeys([*(channel.name for channel in channels), *own]))


def read_like(
    model: Model, paths: Sequence[Path], request: Request, given: Collection[str]
) -> tuple[list[Sheet], list[str]]:
    """As `read_sheets`, for files that may be written as the model's were. The `given` settings stay."""
    recipe = model.recipe
    request = request.without(field for pattern in recipe.patterns for field in patterns.FIELD.findall(pattern))
    request = replace(request, points_may_group=recipe.reading.decimal == ",")
    requests = [replace(request, reading=request.reading.model_copy(update=each)) for each in _formats(recipe, given)]
    if len(requests) == 1:
        sheets, notes = read_sheets(paths, request)
        sheets = [_with_fields(sheet, recipe) for sheet in sheets]
    else:
        sheets, notes = _read_trying(paths, requests, model, given)
    by_memory = (sheet for sheet in sheets if sheet.fields and not request.fields_of(Path(sheet.source)))
    if fields := dict.fromkeys(name for sheet in by_memory for name in sheet.fields):
        notes.append(f"Read from the paths, as in training: {listed(fields)}.")
    return sheets, notes


def _holds_tables(folder: Path, recipe: Recipe) -> bool:
    stretches = recipe.reading.annotations
    others = (stretches.file, stretches.names) if stretches else ()
    return any(has_suffix(file, TABLES) and file.name not in others for file in folder.iterdir())


def _formats(recipe: Recipe, given: Collection[str]) -> list[dict[str, Any]]:
    """Sets of remembered settings, in the order in which to try them."""
    keys = FileFormat.model_fields.keys() - {*given, *_MEANINGS}
    stored = recipe.reading.model_dump(include=keys, exclude_defaults=True)
    choices = [_PLACES, (), *(keys - set(without) for without in (_RISKY, _RISKY[:1], _RISKY[1:], ()))]
    formats = [{key: value for key, value in stored.items() if key in choice} for choice in choices]
    return [each for index, each in enumerate(formats) if each not in formats[:index]]


def _read_trying(
    paths: Sequence[Path], requests: Sequence[Request], model: Model, given: Collection[str]
) -> tuple[list[Sheet], list[str]]:
    """Each file by the first request that serves. Many small files are quicker to read together, where that is safe."""
    fullest = requests[-1].reading
    if len(paths) > 1 and all(getattr(fullest, key) == getattr(requests[0].reading, key) for key in _NOT_FOR_ALL):
        with suppress(InputError):
            return _read_serving(paths, requests[-1], model, given)
    sheets, notes = [], []
    for path in paths:
        problems = []
        for request in requests:
            try:
                [sheet], own = _read_serving([path], request, model, given)
                break
            except InputError as error:
                problems.append(str(error))
        else:
            also = f"\nRead as the model's files were: {problems[-1]}" if problems[-1] != problems[0] else ""
            raise InputError(problems[0] + also)
        sheets.append(sheet)
        notes += own
        if request.reading.skip_rows != fullest.skip_rows:
            setting = f"--set 'data.skip_rows={list(fullest.skip_rows)}'"
            notes.append(f"Kept rows at places that training left out, as they read well. To skip them, use {setting}.")
    return sheets, list(dict.fromkeys(notes))


def _read_serving(
    paths: Sequence[Path], request: Request, model: Model, given: Collection[str]
) -> tuple[list[Sheet], list[str]]:
    """Refuses files that do not give the model's columns in this way."""
    sheets, notes = read_sheets(paths, request)
    sheets = [_with_fields(sheet, model.recipe) for sheet in sheets]
    for sheet in sheets:
        if "columns" not in given and sheet.replaced_header not in ((), *model.recipe.headers):
            raise InputError(f"{sheet.source} has another header. To rename its columns, set data.columns.")
        for name, categories in _needed(sheet, model, request):
            if not holds_numbers(sheet.column(name).type) and categories is None:
                sheet.numbers(name)
    return sheets, notes


def _needed(sheet: Sheet, model: Model, request: Request) -> Iterator[Column]:
    """The model's columns, or those of the sheet's own sensor, and the labels if they are asked for."""
    recipe = model.recipe
    sensors = recipe.sampling.sensors if recipe.sampling else ()
    sensor = Names(sensors).find(sheet.fields.get(sheet.find(recipe.reading.join or "") or "", ""))
    for column in source_columns(model.used_columns, recipe):
        owner = max((each for each in sensors if column.name.startswith(f"{each}_")), key=len, default=None)
        if sensor is None or owner == sensor:
            yield column._replace(name=column.name.removeprefix(f"{sensor}_") if sensor else column.name)
    if sensor is None:
        categories = () if model.target.kind == "label" else None
        yield from (Column(name, categories) for name in model.target.columns if name in request.expected)


def _with_fields(sheet: Sheet, recipe: Recipe) -> Sheet:
    """A pattern that the file's own columns contradict matched by chance."""
    fields = {} if sheet.fields else patterns.fields_of(sheet.source, recipe.patterns)
    sensors = recipe.sampling.sensors if recipe.sampling else ()
    is_wide = sensors and all(any(name.startswith(f"{sensor}_") for name in sheet.names) for sensor in sensors)
    if fields and not is_wide:
        with suppress(InputError):
            twin = sheet.borrowed()
            twin.add_fields(fields)
            return twin
    return sheet
