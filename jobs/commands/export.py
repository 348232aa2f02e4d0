from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jobs.commands.options import AnswerOverrides, Force, Integer, ModelPath
from neat_core.errors import InputError
from neat_core.names import counted

if TYPE_CHECKING:
    from jobs.export.self_test import SelfTest
    from neat_core.model.model import Model


class Format(StrEnum):
    c = "c"
    arduino = "arduino"
    onnx = "onnx"
    python = "python"


# What every export of a format has among its first bytes.
_MARKS = {
    Format.c: (b"/* A model exported by neat-cluster",),
    Format.arduino: (b"/* A model exported by neat-cluster", b"# A model exported by neat-cluster"),
    Format.onnx: (b"\x12\x0cneat-cluster",),  # the field that names the producer
    Format.python: (b'"""A model exported by neat-cluster',),
}


def export(
    model: ModelPath,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write, or for Arduino the folder.")],
    integer: Integer = False,
    self_test: Annotated[
        str | None, typer.Option(metavar="DATA", help="With integers, add a few of these samples and their answers.")
    ] = None,
    prefix: Annotated[
        str | None, typer.Option(metavar="NAME", help="What C names start with. [default: model]")
    ] = None,
    overrides: AnswerOverrides = None,
    force: Force = False,
) -> None:
    """Write a model, with its preprocessing, as a C header, an Arduino library, an ONNX file or a Python file."""
    from jobs.commands.models import open_model
    from jobs.export.printout import float_lines, integer_lines
    from jobs.storage.destinations import protect_inputs, protect_other_kinds
    from neat_core.integer.program import Program

    integer = integer or form == Format.arduino
    _check_options(form, out, integer, prefix, self_test)
    loaded = open_model(model, overrides or [], also_reads=self_test is not None)
    recorded = None if self_test is None else _recorded(loaded, self_test, overrides or [])
    files = _files(loaded, form, out, integer, "model" if prefix is None else prefix, recorded)
    for path in files:
        protect_inputs(path, [model, model / "model.json", *map(Path, filter(None, [self_test]))])
        if not force:
            protect_other_kinds(path, f"an export in the format {form}", lambda old: _is_export(old, form))
    for path, content in files.items():
        _write(path, content)
    needed, columns = len(loaded.used_columns), len(loaded.encoding.columns)
    print(f"Wrote {out}: {counted(loaded.connections, 'connection')}, reading {needed:,} of {columns:,} features.")
    if integer:
        print(*integer_lines(Program.of(loaded)), sep="\n")
    elif form == Format.c:
        print(*float_lines(loaded), sep="\n")
    elif form == Format.onnx and loaded.novelty and loaded.recipe.windows and not loaded.recipe.features:
        print("The graph takes the windows' statistics and never sees their samples, so it calls no window unknown.")


def _check_options(form: Format, out: Path, integer: bool, prefix: str | None, self_test: str | None) -> None:
    for option, is_given in ("--prefix", prefix is not None), ("--integer", integer):
        if is_given and form not in (Format.c, Format.arduino):
            raise InputError(f"{option} applies only to --format c and --format arduino.")
    if self_test is not None and not integer:
        raise InputError("--self-test needs --format c --integer, or --format arduino.")
    if form == Format.onnx and find_spec("onnx") is None:
        raise InputError("The ONNX export needs the onnx package: pip install onnx")
    if form == Format.arduino and (out.is_file() or out.suffix in (".zip", ".h", ".ino")):
        raise InputError(f"Cannot write {out}: an Arduino library is a folder, such as Arduino/libraries/model.")
    if form != Format.arduino and out.is_dir():
        raise InputError(f"Cannot write {out}: it is a folder.")


def _recorded(model: Model, source: str, overrides: list[str]) -> SelfTest:
    from jobs.export.self_test import SelfTest
    from jobs.tables.applying import read_for, reading_from
    from neat_core.integer.model import IntegerModel

    twin = IntegerModel.like(model)
    sheets, reading, recipe, _ = read_for(twin, [source], reading_from(overrides), labelled=False)
    return SelfTest.from_sheets(twin, sheets, recipe, reading)


def _files(
    model: Model, form: Format, out: Path, is_integer: bool, prefix: str, self_test: SelfTest | None
) -> dict[Path, bytes]:
    from jobs.export import arduino, c, integer, python

    if form == Format.arduino:
        files = {out / path: content for path, content in arduino.export(model, prefix, self_test).items()}
        if (sketch := out / arduino.sketch_of(prefix)).exists():
            del files[sketch]  # the user may have put their sensor into it
        return files
    if form == Format.onnx:
        from jobs.export import onnx

        return {out: onnx.export(model)}
    if form == Format.python:
        return {out: python.export(model)}
    return {out: integer.export(model, prefix, self_test) if is_integer else c.export(model, prefix)}


def _write(path: Path, content: bytes) -> None:
    from neat_core.files import write_atomically

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    write_atomically(path, content)


def _is_export(path: Path, form: Format) -> bool:
    with path.open("rb") as file:
        start = file.read(40)
    return any(mark in start for mark in _MARKS[form])
