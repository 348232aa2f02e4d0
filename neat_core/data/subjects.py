"""Who is who: the columns that name subjects, and the spellings of one id."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import Any, Literal

from pydantic import field_validator

from neat_core.names import folded, shown
from neat_core.settings.schema import DataSection

_PERSON = (
    "subject|subj|sub|participant|person|patient|user|volunteer|proband|respondent|"
    "sujet|sujeto|sujeito|soggetto|participante|partecipante|paciente|paziente|utilisateur|usuario|"
    "probanden|patienten|teilnehmer|versuchsperson|proefpersoon|deelnemer|被试|受试者|被験者|患者"
)
# These may also be what is measured: a kind of animal, the type of a structure.
_BEING = (
    "athlete|worker|speaker|animal|specimen|structure|individual|child|infant|student|player|driver|operator|writer|"
    "wearer|signer|actor|tester|employee|donor|mouse|rat|cow|dog|horse|pig|sheep|bird"
)
_ID = r"(id|no|nr|num|number|code|name|identifier|index|idx|uid|uuid|key)"
_REMARK = r"(anon|anonymous|anonymi[sz]ed|pseudonym|hash|hashed|unique|study|test|tag|\d)?"
_CLEAR = rf"{_PERSON}|({_PERSON}|{_BEING}){_ID}|id({_PERSON}|{_BEING})|pid|u?subjid"
_CLEAR_NAME = re.compile(_CLEAR)
_POSSIBLE_NAME = re.compile(
    rf"{_REMARK}({_CLEAR}|{_BEING}){_REMARK}|({_PERSON})s|[su]?id|uuid|name|pat|pt|ppt|vpn?|mrn|"
    rf"(case|study|machine|customer|client|pat|vp){_ID}"
)
PREFIX = re.compile(rf"{_PERSON}|{_BEING}|pat|pt|pp|vp|pid|id|p|s|u")  # of an id, as in p01
_FLOAT = re.compile(r"\d+([.,]0*|\.\d+e[+-]?\d\d?|e\+\d\d?)")


class SubjectSettings(DataSection):
    subject: str | None = None
    subjects: Literal["auto", "files", "none"] = "auto"

    @field_validator("subjects", mode="before")
    @classmethod
    def _point_to_the_column_setting(cls, given: Any) -> Any:
        if given not in ("auto", "files", "none"):
            raise ValueError(f"replace {shown(given)} with auto, files or none. To name a column, set data.subject")
        return given


def names_subject(column: str) -> bool:
    """Whether a column's name leaves no doubt, as `Patient ID` does."""
    return bool(_CLEAR_NAME.fullmatch(_letters(column)))


@cache
def may_name_subject(column: str) -> bool:
    return bool(_POSSIBLE_NAME.fullmatch(_letters(column)))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name))


def subject_key(name: str) -> str:
    """What the spellings of one id share: 1, 001, 1.0, P1, p01 and `subject 1`.

    Two people taken for one cost a little data. One taken for two would be trained and tested on.
    """
    text = folded(name)
    if _FLOAT.fullmatch(text):
        return format(Decimal(text.replace(",", ".")).normalize(), "f")
    plain = "".join(sign for sign in unicodedata.normalize("NFKD", text) if not "\u0300" <= sign <= "\u036f")
    parts = re.findall(r"\d+|[^\W\d_]+", plain)
    if len(parts) > 1 and PREFIX.fullmatch(parts[0]) and parts[1].isdigit():
        parts = parts[1:]
    numbered = (f"{part.lstrip('0') or '0'}." if part.isdigit() else part for part in parts)
    return "".join(numbered).removesuffix(".") or text


def one_spelling(names: Sequence[str]) -> tuple[str, ...]:
    """Each id as the first of its spellings."""
    first: dict[str, str] = {}
    return tuple(first.setdefault(subject_key(name), name) for name in names)


def find_subject(name: str, known: Sequence[str]) -> list[int]:
    """The positions of the subjects that a name means. `p1+p7` is one subject that was found under two names."""
    if name in known:
        return [known.index(name)]
    key = subject_key(name)
    return [index for index, other in enumerate(known) if key in map(subject_key, (other, *other.split("+")))]
