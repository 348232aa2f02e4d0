from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from cluster.storage import require_lasting
from neat_core.errors import InputError


class Format(StrEnum):
    c = "c"
    onnx = "onnx"
    python = "python"


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A run folder or a model file.")],
    form: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write.")],
    prefix: Annotated[
        str | None, typer.Option(metavar="NAME", help="What C names start with. [default: model]")
    ] = None,
) -> None:
    """Write a model, with its preprocessing, as a C header, an ONNX file or a Python file."""
    from jobs.commands.models import open_model
    from jobs.export import c, python

    if prefix is not None and form != Format.c:
        raise InputError("--prefix applies only to --format c.")
    if form == Format.onnx and find_spec("onnx") is None:
        raise InputError("The ONNX export needs the onnx package: pip install onnx")
    if out.suffix.lower() in (".json", ".jsonl", ".yaml", ".npz") or (
        out.exists() and out.resolve() == model.resolve()
    ):
        raise InputError(f"--out {out} could replace a model or a run's file. Name a .h, .onnx or .py file.")
    require_lasting(out)
    loaded = open_model(model)
    if form == Format.onnx:
        from jobs.export import onnx

        content = onnx.export(loaded)
    else:
        content = c.export(loaded, "model" if prefix is None else prefix) if form == Format.c else python.export(loaded)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    needed, columns = len(loaded.used_columns), len(loaded.encoding.columns)
    print(f"Wrote {out}: {loaded.connections:,} connections, reading {needed:,} of {columns:,} features.")
    if form == Format.c:
        cost = c.cost(loaded)
        print(
            f"{cost.weight_bytes:,} bytes of weights, {cost.multiplications:,} multiplications a prediction, "
            f"{cost.stack_bytes:,} bytes of working memory on the stack."
        )
