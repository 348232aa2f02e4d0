import numpy as np
import pytest

from jobs.storage import checkpoints
from jobs.storage.checkpoints import Checkpoint, load_newest, save
from neat_core.errors import InputError


def checkpoint(generation):
    genes = np.array([(generation, 0.5)], dtype=[("node", "i4"), ("weight", "f4")])
    return Checkpoint(generation, {"genes": genes, "scalar": np.array(generation)})


def test_the_newest_two_are_kept_and_the_newest_comes_back(tmp_path):
    for generation in (9, 10, 11):
        save(tmp_path, checkpoint(generation))
    assert sorted(int(path.name.partition("-")[0]) for path in tmp_path.iterdir()) == [10, 11]
    assert load_newest(tmp_path) == checkpoint(11)


def test_a_flipped_bit_anywhere_falls_back_to_the_previous_one(tmp_path):
    save(tmp_path, checkpoint(1))
    save(tmp_path, checkpoint(2))
    newest = max(tmp_path.iterdir())
    whole = newest.read_bytes()
    for position in range(0, len(whole), 13):
        newest.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        damaged = []
        assert load_newest(tmp_path, damaged.append).generation == 1
        assert damaged == [newest]


def test_objects_are_refused_rather_than_pickled(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        save(tmp_path, Checkpoint(1, {"thing": np.array([{}])}))


def test_a_later_format_is_refused_and_kept(tmp_path, monkeypatch):
    with monkeypatch.context() as later_version:
        later_version.setattr(checkpoints, "FORMAT", checkpoints.FORMAT + 1)
        save(tmp_path, checkpoint(1))
    with pytest.raises(InputError, match="newer version"):
        load_newest(tmp_path, on_damaged=lambda path: path.unlink())
    assert checkpoints.newest_generation(tmp_path) == 1
