import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import neat_core
from neat_core.network.scoring import mean_errors
from neat_core.simd.compiler import _PrivateTemporaryLocator

CALLER = """
from neat_core.data.middle import number
from neat_core.simd.compiler import entry, is_cached

@entry
def answer():
    return number()

print(is_cached(answer), answer())
"""
MIDDLE = """
from neat_core.data import constant
from neat_core.simd.compiler import compiled

@compiled
def number():
    return constant.NUMBER
"""
FULL_DISK = """
from numba.core import caching

def fail(*_):
    raise OSError(28, "No space left on device")

caching.IndexDataCacheFile._save_data = fail
"""


@pytest.fixture
def answer(tmp_path):
    """Runs a kernel whose result is a constant two imports away, in a copy of the package."""
    shutil.copytree(Path(neat_core.__file__).parent, tmp_path / "neat_core", ignore=shutil.ignore_patterns("__py*"))
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "neat_core/data/middle.py").write_text(MIDDLE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(number, prelude=""):
        (tmp_path / "neat_core/data/constant.py").write_text(f"NUMBER = {number}\n")
        command = [sys.executable, "-c", f"{prelude}\nimport caller"]
        return subprocess.run(command, env=environment, cwd=tmp_path, text=True, capture_output=True).stdout.strip()

    return run


def test_the_cache_is_reused_until_anything_that_a_kernel_imports_changes(answer, tmp_path):
    assert [answer(1), answer(1), answer(2)] == ["False 1", "True 1", "False 2"]
    assert list((tmp_path / "cache").rglob("*.nbc"))


def test_a_failed_write_of_the_cache_leaves_no_old_code_in_use(answer):
    answer(1)
    assert answer(2, FULL_DISK) == "False 2"
    assert answer(2).endswith(" 2")


@pytest.mark.parametrize(("mode", "accepted"), [(0o700, True), (0o777, False)])
def test_a_temporary_cache_is_used_only_if_nobody_else_can_write_to_it(tmp_path, monkeypatch, mode, accepted):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = tmp_path / f"neat-cluster-kernels-{os.getuid()}"
    folder.mkdir()
    folder.chmod(mode)
    assert (_PrivateTemporaryLocator.from_function(mean_errors.py_func, __file__) is not None) == accepted
