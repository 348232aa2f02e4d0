"""A random forest or an MLP on window statistics, exported by emlearn, behind the interface of our integer header.

The statistics are summed in whole numbers a sample at a time, so that the peers do not pay for a buffer or for floats
where they need not.
"""

import subprocess
import tempfile
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.neural_network import MLPClassifier

from benchmarks.stream_windows import windows_of

PEERS = {
    "forest": lambda: RandomForestClassifier(10, max_depth=10, class_weight="balanced", random_state=0),
    "mlp": lambda: MLPClassifier((32,), max_iter=300, random_state=0),
}
_CLASSIFY = {
    "forest": "return peer_predict(features, 4 * MODEL_CHANNELS);",
    "mlp": """float inputs[4 * MODEL_CHANNELS];
    for (int i = 0; i < 4 * MODEL_CHANNELS; i++)
        inputs[i] = (features[i] - centers[i]) * gains[i];
    return eml_net_predict(&peer, inputs, 4 * MODEL_CHANNELS);""",
}
_STREAMING = """
#define MODEL_WAITING (-1)
#define MODEL_CLASSES 1
#define OPEN ((SIZE + STRIDE - 1) / STRIDE)
typedef struct {
    struct sums { int64_t squares; int32_t total; int16_t low, high; } sums[OPEN][MODEL_CHANNELS];
    int ages[OPEN];
    int16_t scores[1];
} model_state;

static void model_reset(model_state *state) {
    for (int i = 0; i < OPEN; i++) state->ages[i] = -i * STRIDE;
}

static int conclude(const struct sums *own) {
    int16_t features[4 * MODEL_CHANNELS];
    for (int16_t *next = features; next < features + 4 * MODEL_CHANNELS; own++) {
        const uint32_t variance = (own->squares * SIZE - (int64_t)own->total * own->total) / (SIZE * SIZE);
        uint32_t root = 0;
        for (uint32_t bit = 16384; bit; bit >>= 1) root += (root + bit) * (root + bit) <= variance ? bit : 0;
        *next++ = own->total / SIZE, *next++ = root, *next++ = own->low, *next++ = own->high;
    }
    return classify(features);
}

static int model_push(model_state *state, const int16_t *sample) {
    int answer = MODEL_WAITING;
    for (int i = 0; i < OPEN; i++) {
        const int age = state->ages[i];
        struct sums *own = state->sums[i];
        state->ages[i] = age + 1 == OPEN * STRIDE ? 0 : age + 1;
        for (int channel = 0; channel < MODEL_CHANNELS && age >= 0 && age < SIZE; channel++, own++) {
            const int32_t x = sample[channel];
            if (age == 0) own->squares = own->total = 0, own->low = own->high = x;
            own->squares += x * x, own->total += x;
            if (x < own->low) own->low = x;
            if (x > own->high) own->high = x;
        }
        if (age == SIZE - 1) answer = conclude(state->sums[i]);
    }
    return answer;
}
"""
_ON_HOST = """
#include <stdio.h>
#include "model.h"
int main(void) {
    static model_state state;
    int16_t sample[MODEL_CHANNELS];
    for (model_reset(&state); fread(sample, sizeof sample, 1, stdin) == 1;) {
        const int answer = model_push(&state, sample);
        if (answer != MODEL_WAITING) printf("%d ", answer);
    }
}
"""


class Peer:
    def __init__(self, kind, folder, size, stride):
        import emlearn

        (train, labels, _), (test, self._truth, _) = (
            windows_of(folder / f"{part}.parquet", size, stride) for part in ("train", "test")
        )
        scale = 16384 // np.abs(train).max(axis=(0, 2), keepdims=True).clip(1, 16384)
        train, self._test = (np.rint(part * scale).clip(-32767, 32767).astype(np.int16) for part in (train, test))
        self.samples = np.hstack(self._test[:2]).T[: size + stride]
        features = statistics(train)
        self._centers, self._gains = 0, 1
        if kind == "mlp":
            self._centers, self._gains = features.mean(axis=0), 1 / features.std(axis=0).clip(1)
        self._kind, self._size = kind, size
        self._fitted = PEERS[kind]().fit((features - self._centers) * self._gains, labels)
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):  # emlearn builds in the current folder
            self._code = emlearn.convert(self._fitted).save(name="peer")

    def header(self, stride):
        sizes = {"SIZE": self._size, "STRIDE": stride, "MODEL_CHANNELS": self._test.shape[1]}
        lines = ["#include <stdint.h>", *(f"#define {name} {value}" for name, value in sizes.items()), self._code]
        if self._kind == "mlp":
            for name, numbers in ("centers", self._centers), ("gains", self._gains):
                lines.append(f"static const float {name}[] = {{{', '.join(map(str, numbers))}}};")
        lines += [f"static int classify(const int16_t *features) {{ {_CLASSIFY[self._kind]} }}", _STREAMING]
        return "\n".join(lines).encode()

    def scores(self, folder):
        """Of the exported code, and of scikit-learn's own model."""
        (folder / "model.h").write_bytes(self.header(self._size))
        (folder / "host.c").write_text(_ON_HOST)
        subprocess.run(["cc", "-O1", *includes(), "host.c", "-lm", "-o", "host"], cwd=folder, check=True)
        given = self._test.transpose(0, 2, 1).tobytes()
        printed = subprocess.run([folder / "host"], input=given, stdout=subprocess.PIPE, check=True).stdout
        exported = self._fitted.classes_[list(map(int, printed.split()))]
        own = self._fitted.predict((statistics(self._test) - self._centers) * self._gains)
        return [balanced_accuracy_score(self._truth, answers) for answers in (exported, own)]


def includes():
    return [f"-I{Path(find_spec('emlearn').origin).parent}"]


def statistics(cases):
    parts = [np.trunc(cases.mean(axis=2)), np.floor(cases.std(axis=2)), cases.min(axis=2), cases.max(axis=2)]
    return np.stack(parts, axis=2).reshape(len(cases), -1)
