import json
import os

import pytest

from neat_core import Model
from neat_core.errors import InputError
from neat_core.files import replacing, write_atomically
from tests.models import hand_model
from tests.tables import write

MODEL = Model.from_json(json.dumps(hand_model()))


def test_a_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    file, link = write(tmp_path / "far" / "file", "old"), tmp_path / "link"
    file.chmod(0o640)
    link.symlink_to(file)
    write_atomically(link, b"new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    file = write(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt), replacing(file) as new:
        new.write(b"half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", b"rows")
    assert os.read(reader, 10) == b"rows"
    os.close(reader)


@pytest.mark.parametrize("content", ["x,label\n1,a\n", '{"format": 1, "rows": []}', "[1]", b"PAR1\xff"])
def test_a_model_replaces_another_kind_of_file_only_by_force(content, tmp_path):
    file = write(tmp_path / "model.json", content)
    before = file.read_bytes()
    with pytest.raises(InputError, match=r"is not a model.*force=True"):
        MODEL.save(file)
    assert file.read_bytes() == before
    MODEL.save(file, force=True)
    assert file.read_text() == MODEL.to_json()


@pytest.mark.parametrize("content", ["", json.dumps(hand_model(), indent=2)])
def test_a_model_replaces_a_model_or_an_empty_file(content, tmp_path):
    MODEL.save(write(tmp_path / "old", content))
    assert (tmp_path / "old").read_text() == MODEL.to_json()
