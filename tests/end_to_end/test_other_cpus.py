import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from tests.forked import model_of, train, train_arguments

OPTIONAL_IN_NUMPY = np.show_config("dicts")["SIMD Extensions"].get("found", [])


@pytest.mark.system  # a cold compile
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the promise is for x86-64")
def test_kernels_compiled_for_the_oldest_x86_64_give_the_same_model(tmp_path):
    """That CPU has neither AVX nor fused multiply-add."""
    oldest = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    oldest |= {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": " ".join(OPTIONAL_IN_NUMPY)}
    activations = "[identity, relu, elu, sigmoid, tanh, gaussian, clamped, step, sine, abs]"
    settings = {"network.activations": activations, "start.hidden": 20}
    windows = {"data.windows.size": 32, "data.windows.stride": 8, "features.rounds": 3, "data.folds": 2}

    def train_on_oldest(run, settings=settings):
        command = [sys.executable, "-m", "jobs", *train_arguments(run, settings)]
        return subprocess.run(command, env=os.environ | oldest, check=True, capture_output=True, text=True).stderr

    assert "Compiling" in train_on_oldest(tmp_path / "cold")
    assert "Compiling" not in train_on_oldest(tmp_path / "warm")
    train(tmp_path / "native", settings).wait(0)
    assert model_of(tmp_path / "cold") == model_of(tmp_path / "warm") == model_of(tmp_path / "native")
    assert "Evolved" in train_on_oldest(tmp_path / "windows", windows)
    train(tmp_path / "native windows", windows).wait(0)
    assert model_of(tmp_path / "windows") == model_of(tmp_path / "native windows")


@pytest.mark.system  # a cold compile
def test_the_kernels_for_avx512_and_for_other_cpus_give_the_same_model(tmp_path):
    """Only their order of work differs, so either runs on any CPU."""
    flipped = (
        "from neat_core.simd import compiler; compiler.HAS_AVX512 ^= True; "
        "from neat_core.supervised.warm_up import warm_up; warm_up(); "  # here, and not in a process of its own
        "from jobs.cli import main; main()"
    )
    settings = {"start.hidden": 20}
    command = [sys.executable, "-c", flipped, *train_arguments(tmp_path / "flipped", settings)]
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}, check=True)
    train(tmp_path / "native", settings).wait(0)
    assert model_of(tmp_path / "flipped") == model_of(tmp_path / "native")
