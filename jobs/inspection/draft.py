"""A job file in the making, which keeps apart what the user gave and what is guessed."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import yaml

from jobs.job import Job
from neat_core.settings.messages import validated
from neat_core.settings.presets import Values, merged

FILL_IN = "FILL_IN"  # training refuses it
Status = Literal["guess", "to fill in", "optional"]


class Proposal(NamedTuple):
    status: Status
    value: object  # of a setting to fill in, the value with which the files are read meanwhile
    reason: str


class Draft:
    def __init__(self, given: Values) -> None:
        self._given = given
        self.proposals: dict[str, Proposal] = {}  # by key of the section `data`

    def guess(self, key: str, value: object, reason: str) -> None:
        self.proposals[key] = Proposal("guess", value, reason)

    def ask(self, key: str, meanwhile: object, question: str) -> None:
        self.proposals[key] = Proposal("to fill in", meanwhile, question)

    def mention(self, key: str, example: object, reason: str) -> None:
        self.proposals[key] = Proposal("optional", example, reason)

    @property
    def changes_the_job(self) -> bool:
        return any(proposal.status != "optional" for proposal in self.proposals.values())

    def job(self, **data: object) -> Job:
        """The job under the guesses so far, and these further settings."""
        guessed = {key: value for key, (status, value, _) in self.proposals.items() if status != "optional"}
        return validated(Job, merged(self._given, {"data": guessed | data}))

    def text(self) -> str:
        given = self._given.get("data") or {}
        others = (_dumped(key, value) for key, value in self._given.items() if key != "data")
        keys = dict.fromkeys(["files", *given, *self.proposals])
        lines = (f"  {line}" for key in keys for line in self._setting(key, given.get(key)))
        return "\n".join(["data:", *lines, *others])

    def _setting(self, key: str, given: object) -> Iterator[str]:
        if key not in self.proposals:
            yield from _dumped(key, given).split("\n")
            return
        status, value, reason = self.proposals[key]
        yield comment(f"{status.capitalize()}: {reason}")
        lines = _dumped(key, FILL_IN if status == "to fill in" else value).split("\n")
        yield from map(comment, lines) if status == "optional" else lines


def comment(text: str) -> str:
    """Whatever the text holds, it cannot end the comment."""
    return f"# {printable(text)}".rstrip()


def printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True  # job files may have none

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Only double quotes keep every kind of line break."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def _dumped(key: str, value: object) -> str:
    if key in ("files", "target") and isinstance(value, list) and len(value) == 1:
        [value] = value
    is_on_one_line = key != "files" and isinstance(value, list | dict)
    style = None if is_on_one_line else False
    text = yaml.dump(
        {key: value}, Dumper=_Dumper, default_flow_style=style, allow_unicode=True, sort_keys=False, width=math.inf
    )
    return text.removesuffix("\n")
