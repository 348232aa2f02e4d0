"""What `--out` may replace."""

from collections.abc import Callable, Iterable
from pathlib import Path

from cluster.storage import require_lasting
from neat_core.errors import InputError
from neat_core.files import refuse_file_of_run, refuse_other_kind


def protect_inputs(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse, even with --force, to write over what the command reads or what a run keeps."""
    require_lasting(out)
    if out.exists() and any(source.exists() and out.samefile(source) for source in inputs):
        raise InputError(f"--out {out} is one of the inputs, and would be overwritten.")
    refuse_file_of_run(out)


def protect_other_kinds(out: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    """When the name after --out is forgotten, a pattern puts the first data file in its place."""
    refuse_other_kind(out, kind, is_of_kind, override="--force")
