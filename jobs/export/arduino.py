"""An Arduino library: the integer header, and an example sketch."""

from pathlib import Path

from jobs.export import integer
from jobs.export.self_test import SelfTest
from jobs.export.source import render
from neat_core.model.model import Model

PROPERTIES = Path("library.properties")


def export(model: Model, prefix: str = "model", self_test: SelfTest | None = None) -> dict[Path, bytes]:
    """By their paths in the library's folder."""
    return {
        Path("src", f"{prefix}.h"): integer.export(model, prefix, self_test),
        PROPERTIES: render("library.properties.jinja", model, p=prefix).encode(),
        sketch_of(prefix): render("sketch.ino.jinja", model, p=prefix, P=prefix.upper()).encode(),
    }


def sketch_of(prefix: str) -> Path:
    return Path("examples", f"{prefix}_example", f"{prefix}_example.ino")
