"""From the paths, patterns and folders that a user names to a list of files."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from neat_core.errors import InputError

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


def _matches(path: Path) -> list[Path]:
    if path.exists():
        return [path]
    root = next(parent for parent in path.parents if parent.exists())  # its name may hold [ or *, and is no pattern
    names = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    if not names:
        raise InputError(f"No file matches {path}.")
    return [root / name for name in sorted(names)]


def _tables_in(folder: Path) -> list[Path]:
    # Excel keeps a lock file, ~$name.xlsx, beside an open workbook.
    files = [file for file in folder.iterdir() if has_suffix(file, TABLES) and not file.name.startswith((".", "~$"))]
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
