import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import neat_core
from neat_core.kernels.compiler import _PrivateTemporaryLocator
from neat_core.kernels.scoring import mean_errors

CALLER = """
from neat_core.kernels.callee import number
from neat_core.kernels.compiler import entry, is_cached

@entry
def answer():
    return number()

print(is_cached(answer), answer())
"""
CALLEE = "from neat_core.kernels.compiler import compiled\n@compiled\ndef number():\n    return {}\n"


def test_the_cache_is_reused_until_a_callee_in_another_file_changes(tmp_path):
    shutil.copytree(Path(neat_core.__file__).parent, tmp_path / "neat_core", ignore=shutil.ignore_patterns("__py*"))
    (tmp_path / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(number):
        (tmp_path / "neat_core/kernels/callee.py").write_text(CALLEE.format(number))
        return subprocess.check_output([sys.executable, tmp_path / "caller.py"], env=environment, text=True).strip()

    assert [run(1), run(1), run(2)] == ["False 1", "True 1", "False 2"]
    assert list((tmp_path / "cache").rglob("*.nbc"))


@pytest.mark.parametrize(("mode", "accepted"), [(0o700, True), (0o777, False)])
def test_a_temporary_cache_is_used_only_if_nobody_else_can_write_to_it(tmp_path, monkeypatch, mode, accepted):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = tmp_path / f"neat-cluster-kernels-{os.getuid()}"
    folder.mkdir()
    folder.chmod(mode)
    assert (_PrivateTemporaryLocator.from_function(mean_errors.py_func, __file__) is not None) == accepted
