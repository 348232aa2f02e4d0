from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from jobs.commands.options import Force, ModelPath
from neat_core.errors import InputError


class Format(StrEnum):
    c = "c"
    onnx = "onnx"
    python = "python"


# What every export of a format has among its first bytes.
_MARKS = {
    Format.c: b"/* A model exported by neat-cluster",
    Format.onnx: b"\x12\x0cneat-cluster",  # the field that names the producer
    Format.python: b'"""A model exported by neat-cluster',
}


def export(
    model: ModelPath,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write.")],
    prefix: Annotated[
        str | None, typer.Option(metavar="NAME", help="What C names start with. [default: model]")
    ] = None,
    force: Force = False,
) -> None:
    """Write a model, with its preprocessing, as a C header, an ONNX file or a Python file."""
    from jobs.commands.models import open_model
    from jobs.export import c, python
    from jobs.storage.destinations import protect_inputs, protect_other_kinds
    from neat_core.files import write_atomically

    if prefix is not None and form != Format.c:
        raise InputError("--prefix applies only to --format c.")
    if form == Format.onnx and find_spec("onnx") is None:
        raise InputError("The ONNX export needs the onnx package: pip install onnx")
    if out.is_dir():
        raise InputError(f"Cannot write {out}: it is a folder.")
    protect_inputs(out, [model, model / "model.json"])
    if not force:
        protect_other_kinds(out, f"an export in the format {form}", lambda old: _is_export(old, form))
    loaded = open_model(model)
    if form == Format.onnx:
        from jobs.export import onnx

        content = onnx.export(loaded)
    else:
        content = c.export(loaded, "model" if prefix is None else prefix) if form == Format.c else python.export(loaded)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    write_atomically(out, content)
    needed, columns = len(loaded.used_columns), len(loaded.encoding.columns)
    print(f"Wrote {out}: {loaded.connections:,} connections, reading {needed:,} of {columns:,} features.")
    if form == Format.c:
        cost = c.cost(loaded)
        print(
            f"{cost.weight_bytes:,} bytes of weights, {cost.multiplications:,} multiplications a prediction, "
            f"{cost.stack_bytes:,} bytes of working memory on the stack."
        )
        if loaded.recipe.features:
            print(f"These include the features, whose tables take another {cost.table_bytes:,} bytes.")
        elif loaded.recipe.windows:
            print("These leave out the window's statistics.")
        if loaded.recipe.windows:
            print(
                f"Your arrays for a window, its features and the answers take {cost.buffer_bytes:,} bytes, "
                f"which makes {cost.buffer_bytes + cost.stack_bytes:,} bytes of RAM, besides the stack frames of calls."
            )


def _is_export(path: Path, form: Format) -> bool:
    with path.open("rb") as file:
        return _MARKS[form] in file.read(40)
