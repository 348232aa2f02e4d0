"""How many cores a run could use, known before its first generation."""

from typing import NamedTuple

from neat_core.settings.schema import Settings
from neat_core.supervised.folds import Folds
from neat_core.supervised.learner import Learner
from neat_core.supervised.sharding import usable_workers
from neat_core.supervised.teaching.labelling import MOST_PANELS
from neat_core.supervised.teaching.student import student_population


class UsableCores(NamedTuple):
    generations: int  # the first ones. As genomes grow, later ones can use more
    teachers: int = 0  # this and the next only with folds
    final_population: int = 0


def usable_cores_of(search: Folds | Learner, settings: Settings) -> UsableCores:
    learners = search.learners if isinstance(search, Folds) else [search]
    population = settings.evolution.population
    generations = sum(min(usable_workers(learner.problem.busy_seconds), population) for learner in learners)
    if isinstance(search, Learner):
        return UsableCores(generations)
    teachers = min(len(learners) * settings.evolution.effort, MOST_PANELS)
    return UsableCores(generations, teachers, student_population(settings))
