"""What loggers write above their data: the rate, the units, and LabVIEW's header blocks."""

import re
from collections.abc import Sequence

from jobs.tables.grid import Record, is_number

_UNIT = re.compile(
    r"[kMmµμunpcdh]?(s|m|g|G|V|A|N|Nm|T|W|J|K|S|Pa|Hz|Ω|[Oo]hms?|bar|rad|l|L|ε|strain|B)|[°º]?[CF]|[°º%‰]"
    r"|(?i:(milli|micro|nano)?(sec(ond)?|volt|met(er|re)|gauss|tesla)s?|min|h|deg(ree)?s?[ CF]?|dps|rpm|bpm|ppm|psi|lux"
    r"|lx|mmHg|newtons?|counts?|ticks?|lsb|adc|samples?|no_units|unitless|a\.?u\.?|local_flux|(un)?cal|raw|rh|ft|lbf?)"
)
_BETWEEN_UNITS = re.compile(r"[-−/*·^()\[\]\s\d²³⁻¹]+")
_BRACKETED = re.compile(r"\[.*\]|\(.*\)")
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_HERTZ = {"hz": 1.0, "sps": 1.0, "s/s": 1.0, "samples": 1.0, "khz": 1e3, "ks/s": 1e3, "": 1.0}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[, ]\d{3}(?!\d)")  # or a decimal comma, or two cells
_STATEMENT = re.compile(
    r"(?:(?P<rate>\b(?:sampl(?:e|ing)|update|scan|data)[ _]?(?:rate|freq(?:uency)?)|^\W*(?:fs|odr))"
    r"|\bsampl(?:e|ing)[ _]?(?:interval|period))"
    r"[ _(\[]*(?:in )?(?P<before>[a-zµ/]*)[)\]]?[\s:=]*"
    r"(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?![.,\d])\s*(?P<after>[a-zµ/]*)"
)


def are_units(record: Record, numeric: Sequence[int], missing: frozenset[str]) -> bool:
    """Whether a row has no number where numbers belong, and mostly units."""
    cells = [record.cells[at].strip() for at in numeric if at < len(record.cells)]
    cells = [cell for cell in cells if cell not in missing and cell != "-"]
    return bool(cells) and not any(map(is_number, cells)) and 2 * sum(map(_is_unit, cells)) >= len(cells)


def _is_unit(cell: str) -> bool:
    parts = list(filter(None, _BETWEEN_UNITS.split(cell)))
    return bool(_BRACKETED.fullmatch(cell) or (parts and all(map(_UNIT.fullmatch, parts))))


def units_by_name(names: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    units = (cell.strip()[1:-1] if _BRACKETED.fullmatch(cell.strip()) else cell.strip() for cell in cells)
    return {name: unit for name, unit in zip(names, units, strict=False) if name and unit}


def stated_rate(above: Sequence[Record]) -> float | None:
    """Samples a second, if the lines above the header state one rate and no other."""
    if is_labview(above):
        return _labview_rate(above)
    lines = (" ".join(record.cells).casefold().replace("μ", "µ") for record in above)
    rates = {_rate(statement) for line in lines for statement in _STATEMENT.finditer(line)}
    return rates.pop() if len(rates) == 1 else None


def _rate(statement: re.Match[str]) -> float | None:
    if _THOUSANDS.match(statement.string, statement.start("number")):
        return None
    number = _number(statement["number"])
    unit = statement["before"] or statement["after"]
    if number and unit in _SECONDS:
        return 1 / (number * _SECONDS[unit])
    return number * _HERTZ[unit] if number and statement["rate"] and unit in _HERTZ else None


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def is_labview(records: Sequence[Record]) -> bool:
    return bool(records) and records[0].cells[0].strip() == "LabVIEW Measurement"


def labview_entry(records: Sequence[Record], key: str) -> list[str]:
    """The cells after a key of the header blocks, one for each channel."""
    return next((record.cells[1:] for record in records if record.cells[0] == key), [])


def _labview_rate(above: Sequence[Record]) -> float | None:
    if set(labview_entry(above, "X_Dimension")) - {"", "Time"}:
        return None
    steps = {_number(cell) for cell in labview_entry(above, "Delta_X") if cell.strip()}
    step = steps.pop() if len(steps) == 1 else None
    return 1 / step if step and step > 0 and step != 1 else None  # LabVIEW writes 1 where it knows no step
