"""Emulated cores: a run is recorded once, and then workers return its results after the recorded time.

The driver, the pool and Ray are the real ones, and shards and results have their true size. One process stands for all
the workers, with a thread for each. It shares the machine with the driver, and one interpreter lock among its threads.
"""

import pickle
import threading
import time
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import ray

from cluster import actor, evaluator, worker
from neat_core.evaluator import Done
from neat_core.genome.arrays import Population, joined
from neat_core.genome.wiring import Parameters, Wiring
from neat_core.supervised.feature_search import compute
from neat_core.supervised.shards import Developed, develop
from neat_core.supervised.teaching.teachers import label, try_out

# Only one set of teachers of each fold is computed, and so many genomes of a generation of long trainings.
SAMPLE = 12
LONG_TRAINING = 20_000  # tiles


class Genomes(NamedTuple):
    """What became of those of a generation's genomes that were computed."""

    developed: Population
    errors: np.ndarray
    seconds: np.ndarray


def _genome_key(seed, plan):
    return int(seed), plan.schedule, plan.guidance, plan.tiles


def whole(shard):
    return shard.genomes.population() if isinstance(shard.genomes, Wiring) else shard.genomes


class Recorder:
    """An evaluator that computes on another's workers, and keeps the results with their times."""

    workers = 1  # so that a generation comes in one piece

    def __init__(self, evaluator):
        self._evaluator = evaluator
        self._labelling = threading.Lock()
        self.tape = {}

    def __getattr__(self, name):
        return getattr(self._evaluator, name)

    def map(self, function, shared, shards):
        record = getattr(self, getattr(function, "func", function).__name__)

        def run(pieces):
            return [done.result for done in self._evaluator.map(partial(_timed, function), shared, pieces)]

        return record(run, shards)

    def develop(self, run, shards):
        [shard] = shards
        sent, schedule = whole(shard), shard.plan.schedule
        is_long = schedule.steps * schedule.batch_tiles >= LONG_TRAINING
        computed = min(shard.elites + SAMPLE, sent.size) if is_long else sent.size
        pieces = [_only(shard, sent, index) for index in range(computed)]
        done = run(pieces)
        developed = joined([_after(piece, own.result) for piece, own in zip(pieces, done, strict=True)])
        seconds = np.array([own.seconds for own in done])
        if not is_long:  # one at a time, short trainings take longer than they would in a shard
            seconds *= run([shard])[0].seconds / seconds.sum()
        genomes = Genomes(developed, np.concatenate([own.result.errors for own in done]), seconds)
        places = np.arange(sent.size)
        if computed < sent.size:
            places[shard.elites :] = shard.elites + np.arange(sent.size - shard.elites) % SAMPLE
        for index, seed in enumerate(shard.seeds[0].tolist()):
            self.tape[_genome_key(seed, shard.plan)] = genomes, places, index
        result, seconds = _developed(self.tape, shard)
        return [Done(result, "recorded", float(seconds))]

    def compute(self, run, batches):
        [batch], [done] = batches, run(batches)
        self.tape.setdefault(_features_key(batch), []).append((batch.starts, done))
        return [done]

    def try_out(self, run, teachers):
        done = run(teachers)
        self.tape |= {("tried", each.seed): own for each, own in zip(teachers, done, strict=True)}
        return done

    def label(self, run, panels):
        with self._labelling:  # two steps are under way at once
            known = self.tape.setdefault("labels", {})
            new = {_fold_key(each): [each] for panel in panels for each in panel if _fold_key(each) not in known}
            known |= zip(new, run(list(new.values())), strict=True)
        return [Done(result, "recorded", seconds) for result, seconds in map(partial(_labelled, self.tape), panels)]

    def save(self, path):
        Path(path).write_bytes(pickle.dumps(self.tape))


def _timed(function, shared, shard):
    """In CPU time, so that waiting for a lock or a core does not count as work."""
    began = time.thread_time()
    return Done(function(shared, shard), "recorded", time.thread_time() - began)


def _only(shard, genomes, index):
    genome = genomes.part(index, index + 1)
    return shard._replace(genomes=genome, elites=int(index < shard.elites), seeds=shard.seeds[:, index : index + 1])


def _after(shard, result):
    if isinstance(result.changes, Parameters):
        return result.changes.given_to(whole(shard))
    return result.changes or whole(shard)


def _developed(tape, shard):
    genomes, places, first = tape[_genome_key(shard.seeds[0, 0], shard.plan)]
    own = places[first : first + shard.seeds.shape[1]]
    in_order = len(places) == len(genomes.errors)
    developed = genomes.developed.part(own[0], own[-1] + 1) if in_order else genomes.developed.take(own)
    return Developed.of(developed, genomes.errors[own], shard.plan), genomes.seconds[own].sum()


def _features_key(batch):
    return batch.channels, len(batch.features), batch.features[0], batch.features[-1]


def _computed(tape, batch):
    starts, done = next(each for each in tape[_features_key(batch)] if np.isin(batch.starts[:1], each[0]).all())
    first = int(starts.searchsorted(batch.starts[:1]).sum())
    return done.result[:, first : first + len(batch.starts)], done.seconds * len(batch.starts) / max(len(starts), 1)


def _tried(tape, teachers):
    done = tape["tried", teachers.seed]
    return done.result, done.seconds


def _fold_key(teachers):
    return int(teachers.fold.test[0])


def _labelled(tape, panel):
    recorded = [tape["labels"][_fold_key(each)] for each in panel]
    return recorded[0].result, sum(each.seconds for each in recorded)


REPLAYS = {develop: _developed, compute: _computed, try_out: _tried, label: _labelled}


@cache
def tape_at(path):
    return pickle.loads(Path(path).read_bytes())


def replay(path, function, _, shard):
    """Takes the place of `run_shard`'s work. The time that it reports is the recorded one, however late it wakes."""
    began = time.perf_counter()
    result, seconds = REPLAYS[getattr(function, "func", function)](tape_at(path), shard)
    time.sleep(max(began + seconds - time.perf_counter(), 0))
    return Done(result, "emulated", float(seconds))


class StandIn(worker.Worker):
    def __init__(self, path):
        super().__init__()
        super().warm_up()
        tape_at(path)

    def warm_up(self):
        pass

    def release(self, keys):
        """Another of its threads may be about to use them."""


def emulate(path, cores):
    """From now on, a pool's actors are threads of one stand-in. Ray must be running."""
    process = ray.remote(**actor.OPTIONS | {"max_concurrency": 2 * cores})(StandIn).remote(path)
    ray.get(process.ping.remote())
    actor.RemoteWorker = SimpleNamespace(remote=lambda: process)
    evaluator.run_shard = partial(replay, path)
