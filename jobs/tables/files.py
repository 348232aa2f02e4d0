"""From the paths, patterns and folders that a user names to a list of files."""

import os
import re
import shlex
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from jobs.tables import patterns
from neat_core.errors import InputError
from neat_core.names import counted, listed

TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
PARQUET = (".parquet", ".pq")
ARROW = (".arrow", ".feather", ".arrows", ".ipc")
WORKBOOK = (".xlsx", ".xlsm", ".xls")
TABLES = TEXT + PARQUET + ARROW + WORKBOOK
RECORDINGS = (".txt", ".txt.gz", ".dat", ".lvm", ".mat", ".npy", ".npz")  # taken from a folder that has no tables
_UNDECODED = re.compile("[\ud800-\udfff]")
PROSE = ("readme", "license", "licence", "changelog", "notes")


def has_suffix(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)


def find_files(sources: Sequence[str], without: Collection[Path] = ()) -> list[Path]:
    """Files in the order given, each once: a file read twice could be both trained and tested on."""
    if not sources:
        raise InputError("No data files were given. Name them on the command line or in data.files.")
    real_folder = cache(os.path.realpath)  # resolving each of 10,000 paths takes as long as reading the files
    files: dict[str, Path] = {}
    for source in sources:
        for match in _matches(Path(source).expanduser()):
            for file in _tables_in(match) if match.is_dir() else [match]:
                if _UNDECODED.search(str(file)):
                    raise InputError(f"The name of {file} is not in this system's encoding. Rename it, or use UTF-8.")
                folder, name = os.path.split(file)
                files.setdefault(os.path.realpath(file) if file.is_symlink() else f"{real_folder(folder)}/{name}", file)
    for file in without:
        files.pop(os.path.realpath(file), None)
    if not files:
        raise InputError("data.files names only the files of data.annotations.")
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
    names = [file.name for file in folder.iterdir() if not file.name.startswith(".") and not _is_lock(file)]
    tables = [name for name in names if name.lower().endswith(TABLES)]
    others = [name for name in names if name.lower().endswith(RECORDINGS) and not name.lower().startswith(PROSE)]
    if not tables and not others:
        inner = next((file for file in folder.glob("*/*") if has_suffix(file, TABLES + RECORDINGS)), None)
        pattern = shlex.quote(f"{folder}/{{subject}}/*{inner.suffix}") if inner else ""
        advice = f" If each folder in it is a subject, give {pattern}." if inner else ""
        raise InputError(f"The folder {folder} holds no table ({', '.join(TABLES + RECORDINGS)}).{advice}")
    return [folder / name for name in sorted(tables or others)]


def short_names(files: Sequence[Path]) -> list[str]:
    """A distinct name for each file: `p01` where that is enough, else `monday/p01.csv`."""
    stems = [Path(file.name.removesuffix(".gz")).stem for file in files]
    if len(set(stems)) == len(files):
        return stems
    common = os.path.commonpath([file.absolute() for file in files])
    return [str(file.absolute().relative_to(common)) for file in files]
