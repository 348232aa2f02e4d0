"""What the user sees of a run while it goes on: a live line on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from jobs.storage.metrics import Tally
from jobs.text import duration, figures
from neat_core.names import counted
from neat_core.settings.schema import EvolutionSettings

LOG_SECONDS = 10


class Display:
    """Shows nothing."""

    def note(self, text: str) -> None:
        pass

    def advise(self, text: str) -> None:
        """Advice on the use of the workers, which holds only for a run that has them to itself."""
        self.note(text)

    def progress(self, tally: Tally, limits: EvolutionSettings, last: bool) -> None:
        self.show(_progress_facts(tally, limits, last), last)

    def show(self, facts: Iterable[str], last: bool) -> None:
        pass


class LogDisplay(Display):
    def __init__(self) -> None:
        self._next_line = 0.0

    def note(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def show(self, facts: Iterable[str], last: bool) -> None:
        if last or time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + LOG_SECONDS
            self.note(f"{time.strftime('%H:%M:%S')} {', '.join(facts)}")


class LiveDisplay(Display):
    def __init__(self, live: Live) -> None:
        self._live = live

    def note(self, text: str) -> None:
        self._live.console.print(Text(text), soft_wrap=True)

    def show(self, facts: Iterable[str], last: bool) -> None:
        self._live.update(Text(", ".join(facts), style="bold"))


@contextmanager
def open_display() -> Iterator[Display]:
    console = Console(stderr=True)
    if not console.is_interactive:
        yield LogDisplay()
        return
    with Live(Text(), console=console, redirect_stdout=False) as live:
        yield LiveDisplay(live)


def time_left(seconds: float, limits: EvolutionSettings) -> str:
    may_end_sooner = any(
        limit is not None for limit in (limits.patience, limits.target_fitness, limits.target_accuracy)
    )
    return f"{'up to' if may_end_sooner else 'about'} {duration(seconds)}"


def best_figures(fitness: float | None, loss: float | None, champion_fitness: float | None = None) -> str:
    """Without validation rows, `validation_loss` is on training rows, so it is not shown by that name."""
    return figures({"best fitness": fitness, "champion's fitness": champion_fitness, "champion's loss": loss})


def _progress_facts(tally: Tally, limits: EvolutionSettings, last: bool) -> Iterator[str]:
    line = tally.last
    assert line
    yield f"generation {tally.generation}/{limits.generations}"
    if "populations" in line:
        yield counted(line["populations"], "population")
    yield best_figures(line["best_fitness"], line["validation_loss"], line.get("champion_fitness"))
    yield counted(line["champion_connections"], "connection")
    yield f"{line['species']} species"
    yield f"{tally.seconds_per_generation:.3g} s each"
    if not last:
        yield f"{time_left(tally.seconds_left(limits) or 0, limits)} left"
