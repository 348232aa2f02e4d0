"""Units of time, as people write them."""

import re
from typing import Literal

Unit = Literal["s", "ms", "us", "ns"]
PER_SECOND: dict[Unit, float] = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_SPELLINGS = {
    r"s|secs?|seconds?|sekunden?": 1.0,
    r"ms|msecs?|millis|milli ?sec(ond)?s?": 1e3,
    r"[uµμ]s|[uµμ]secs?|micros|micro ?sec(ond)?s?": 1e6,
    r"ns|nsecs?|nanos|nano ?sec(ond)?s?": 1e9,
    r"min|minutes?": 1 / 60,
    r"h|hours?": 1 / 3600,
}
_DURATION = re.compile(r"(\d+\.?\d*|\.\d+) ?(\D+)")


def per_second(unit: str) -> float | None:
    """How many of a unit make a second. None if it is no unit of time."""
    return next((count for spelling, count in _SPELLINGS.items() if re.fullmatch(spelling, unit.lower())), None)


def seconds_in(duration: str) -> float | None:
    """The seconds in text such as `2s` or `500 ms`."""
    found = _DURATION.fullmatch(duration.strip())
    count = per_second(found[2]) if found else None
    return float(found[1]) / count if found and count else None
