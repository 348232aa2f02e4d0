"""Guessing which part of the paths is the sensor, the label, the subject and the recording."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from jobs.inspection.paths import Part
from jobs.tables.file_names import LIKELIEST_FIRST
from neat_core.data.subjects import may_name_subject, names_subject

LABEL_NAME = re.compile(
    r"(label|class|target|activity|act|gesture|exercise|condition|diagnosis|fault|outcome|category|state|stage)"
    r"[-_. ]?(id|name|code|label|type)?"
)
_USUAL_LABEL = re.compile(
    r"(walk|run|jog|sit|stand|lie|lying|lay|jump|fall|rest|idle|sleep|cycl|stairs|squat|healthy|normal|damage|broken|"
    r"fault|sick|control|good|bad)\w*"
)
_WEAK_PREFIXES = "s", "id"
_PARTS_OF_A_SPLIT = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"}


def sensor_part(parts: Sequence[Part], headers: Sequence[tuple[str, ...]]) -> Part | None:
    """A part that is named like sensors or decides the columns, if most files then have their partners."""
    for part in parts:
        decides_columns = len(set(headers)) > 1 and _follows(headers, part.values)
        if part.names_sensors or (decides_columns and part.kind != "subject"):
            others = [other for other in parts if not _follows(other.values, part.values)]
            sensors = defaultdict(set)
            for sensor, *recording in zip(part.values, *(other.values for other in others), strict=True):
                sensors[tuple(recording)].add(sensor)
            whole = sum(len(own) == part.distinct for own in sensors.values())
            if 2 * whole > len(sensors) and (whole > 1 or part.names_sensors):
                return part
    return None


def label_part(parts: Sequence[Part]) -> Part | None:
    def is_announced(part: Part) -> bool:
        return bool(LABEL_NAME.fullmatch(part.before))

    def is_usual(part: Part) -> bool:
        return any(map(_USUAL_LABEL.fullmatch, set(part.values)))

    def may_be_label(part: Part) -> bool:
        if _is_announced_subject(part) or _PARTS_OF_A_SPLIT.issuperset(part.values):
            return False
        return part.kind in ("word", "code") or is_announced(part) or is_usual(part)

    def rank(part: Part) -> tuple[bool, ...]:
        return not is_announced(part), not is_usual(part), part.kind != "word", max(map(len, part.values)) == 1

    return min(filter(may_be_label, parts), key=rank, default=None)


def subject_parts(parts: Sequence[Part], labels: Sequence[str] | None) -> list[Part]:
    """Those that could name the subjects, the likeliest first. `labels` has each file's, if each has only one."""

    def may_be_subject(part: Part) -> bool:
        is_label = labels and _follows(part.values, labels) and _follows(labels, part.values)
        is_other = is_label or part.kind not in LIKELIEST_FIRST or _PARTS_OF_A_SPLIT.issuperset(part.values)
        return _is_announced_subject(part) or not is_other

    def rank(part: Part) -> tuple[int, ...]:
        if _is_announced_subject(part):
            return 0, not _is_spelled_out(part), part.before in _WEAK_PREFIXES
        return 1, part.level, LIKELIEST_FIRST.index(part.kind)

    return sorted(filter(may_be_subject, parts), key=rank)


def is_surely_subject(ranked: Sequence[Part]) -> bool:
    """Whether the first is. A letter may stand for a session or a position, so p01 is sure only without a rival."""
    first, *others = ranked
    others = [other for other in others if not _follows(first.values, other.values)]  # those are held out with it
    if _is_spelled_out(first):
        return not any(map(_is_spelled_out, others))
    if first.before not in _WEAK_PREFIXES:  # a number after p01 counts that person's trials
        others = [other for other in others if other.kind != "number" or other.level < first.level]
    return first.kind == "subject" and not others


def distinguishing(parts: Sequence[Part], fields: Iterable[Part], files: int) -> list[Part]:
    """The parts that it takes, besides the fields, to tell all files apart. Those with most values are tried first."""
    chosen: list[Part] = []
    columns = [part.values for part in fields]
    for part in sorted(parts, key=lambda part: -part.distinct):
        told_apart = len(set(zip(*columns, strict=True)))
        if told_apart < files and len(set(zip(*columns, part.values, strict=True))) > told_apart:
            chosen.append(part)
            columns.append(part.values)
    return chosen


def _is_spelled_out(part: Part) -> bool:
    return names_subject(part.before) or (len(part.before) > 3 and may_name_subject(part.before))


def _is_announced_subject(part: Part) -> bool:
    return part.kind == "subject" or _is_spelled_out(part)


def _follows(values: Sequence[object], cause: Sequence[str]) -> bool:
    return len(set(zip(values, cause, strict=True))) == len(set(cause))
