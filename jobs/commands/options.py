"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Sources = Annotated[
    list[str], typer.Argument(metavar="JOB | DATA...", help="A job file, or data files: one a subject if several.")
]
Targets = Annotated[
    list[str] | None,
    typer.Option("--target", metavar="COLUMN", help="The column to predict. Repeat it for class probabilities."),
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as evolution.seconds=60.")
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a run or a study.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Let --out replace a file of another kind.")]
Integer = Annotated[bool, typer.Option("--integer", help="Compute in whole numbers, exactly as a small chip does.")]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A run folder or a model file.")]
DataFiles = Annotated[list[str], typer.Argument(metavar="DATA...", help="Files, patterns or folders.")]
ReadingOverrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Say how the files are written, such as data.encoding=cp1252, or how to answer, such as "
        "model.false_alarm_rate=0.01.",
    ),
]
AnswerOverrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Say how to answer, such as model.false_alarm_rate=0.01."),
]
