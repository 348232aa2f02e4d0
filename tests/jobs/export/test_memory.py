"""The exports of recurrent networks, stepped beside the network itself."""

import numpy as np
import onnxruntime
import pytest

from jobs.export import c, integer, onnx, python
from neat_core.errors import InputError
from neat_core.objectives.network import networks_of
from tests.exported import compile_and_run, imported
from tests.genomes import drifted_with_memory, genome, only

SEQUENCE = np.random.default_rng(0).normal(size=(30, 3, 4)).astype(np.float32)
MAIN = """
#include <stdio.h>
#include "model.h"
int main(void) {
    static model_state state;
    float features[MODEL_FEATURES], values[MODEL_TARGETS];
    for (int step = 0; fread(features, sizeof features, 1, stdin) == 1; step++) {
        if (step % 30 == 0)
            model_reset(&state);
        model_step(&state, features, values);
        fwrite(values, sizeof values, 1, stdout);
    }
    return 0;
}
"""


def in_c(model, folder):
    (folder / "model.h").write_bytes(c.export(model))
    answers = compile_and_run(folder, MAIN, SEQUENCE.transpose(1, 0, 2).tobytes())
    return np.frombuffer(answers, np.float32).reshape(3, 30, -1).transpose(1, 0, 2)


def in_python(model, folder):
    step, state = imported(python.export(model), folder)["step"], None
    for rows in SEQUENCE:
        values, state = step(rows, state)
        yield values


def in_onnx(model, _):
    session = onnxruntime.InferenceSession(onnx.export(model))
    state = np.zeros((3, session.get_inputs()[1].shape[1]), np.float32)
    for rows in SEQUENCE:
        values, state = session.run(["values", "next_state"], {"features": rows, "state": state})
        yield values


def tangled():
    population = drifted_with_memory(4, 2)
    return population.take([population.connections().argmax()])


def exploding():
    loop = genome(4, 1, [(2, 4, 1), (4, 4, -50)])
    loop.links["delayed"][1] = True
    return only(loop)


def forgetful():
    return only(genome(4, 1, [(2, 4, 1)]))


def test_the_integer_export_is_refused():
    [network] = networks_of(exploding(), recurrent=True)
    with pytest.raises(InputError, match="this model is recurrent"):
        integer.export(network.model)


@pytest.mark.parametrize("stepped", [in_c, in_python, in_onnx])
@pytest.mark.parametrize("genomes", [tangled, exploding, forgetful])
def test_an_export_carries_the_state(genomes, stepped, tmp_path):
    [network] = networks_of(genomes(), recurrent=True)
    np.testing.assert_allclose(list(stepped(network.model, tmp_path)), network.run(SEQUENCE), rtol=1e-3, atol=1e-4)
