"""Which source files a kernel is made from. Numba watches only a function's own file, and not its callees'."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]


@cache
def sources_digest(source: Path) -> str:
    """Covers the file and all of neat_core that it imports, however indirectly."""
    found = {source}
    waiting = [source]
    while waiting:
        new = _imported_files(waiting.pop()) - found
        found |= new
        waiting += new
    return hashlib.sha256(b"".join(sorted(path.read_bytes() for path in found))).hexdigest()


@cache
def _imported_files(source: Path) -> set[Path]:
    places = [_ROOT.joinpath(*name.split(".")) for name in _imported_names(source) if name.startswith("neat_core.")]
    files = [file for place in places for file in (place.with_suffix(".py"), place / "__init__.py")]
    return set(filter(Path.is_file, files))


def _imported_names(source: Path) -> Iterator[str]:
    for statement in ast.parse(source.read_bytes()).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            yield statement.module
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)
