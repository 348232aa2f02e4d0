"""From the paths, patterns and folders that a user names to a list of files."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from jobs.tables import patterns
from neat_core.errors import InputError
from neat_core.names import counted, listed

TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
PARQUET = (".parquet", ".pq")
ARROW = (".arrow", ".feather", ".arrows", ".ipc")
WORKBOOK = (".xlsx", ".xlsm", ".xls")
TABLES = TEXT + PARQUET + ARROW + WORKBOOK


def has_suffix(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)


def find_files(sources: Sequence[str]) -> list[Path]:
    """Files in the order given, each once: a file read twice could be both trained and tested on."""
    if not sources:
        raise InputError("No data files were given. Name them on the command line or in data.files.")
    files: dict[Path, Path] = {}
    for source in sources:
        for match in _matches(Path(source).expanduser()):
            for file in _tables_in(match) if match.is_dir() else [match]:
                files.setdefault(file.resolve(), file)
    return list(files.values())


def passed_over(sources: Sequence[str], used: Collection[Path]) -> list[str]:
    """A note on files that lie beside those of a pattern and have their type, but are not `used`: a typo, perhaps."""
    suffixes = tuple({file.suffix.lower() for file in used})
    beside: set[Path] = set()
    for source in sources:
        root, rest = patterns.divided(Path(source).expanduser())
        if rest:
            folders = [name if name == "**" else "*" for name in rest[:-1]]
            beside.update(patterns.globbed(root, "/".join([*folders, "*"])))
    others = sorted(file for file in beside.difference(used) if has_suffix(file, suffixes) and not _is_lock(file))
    if not others:
        return []
    common = os.path.commonpath([file.absolute().parent for file in beside])
    names = listed((str(file.absolute().relative_to(common)) for file in others), most=3, width=200)
    return [f"Passed over {counted(len(others), 'file')} that the pattern does not match: {names}."]


def _matches(pattern: Path) -> list[Path]:
    found = patterns.matches(pattern)
    if not found:
        raise InputError(f"No file matches {pattern}.")
    return [path for path in found if path == pattern or not _is_lock(path)] or found


def _is_lock(file: Path) -> bool:
    return file.name.startswith("~$")  # Excel keeps such a lock file beside an open workbook


def _tables_in(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if has_suffix(file, TABLES) and not file.name.startswith(".")]
    files = [file for file in files if not _is_lock(file)]
    if not files:
        raise InputError(f"The folder {folder} holds no table ({', '.join(TABLES)}).")
    return sorted(files)


def short_names(files: Sequence[Path]) -> list[str]:
    """A distinct name for each file: `p01` where that is enough, else `monday/p01.csv`."""
    stems = [Path(file.name.removesuffix(".gz")).stem for file in files]
    if len(set(stems)) == len(files):
        return stems
    common = os.path.commonpath([file.absolute() for file in files])
    return [str(file.absolute().relative_to(common)) for file in files]
