"""Code size and time a prediction of the C export, beside scikit-learn's 100-node MLP exported the same way.

Usage: python -m benchmarks.export_size RUN

RUN is a finished classification run. The MLP learns from the same training and validation rows.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.running import argument_parser, print_table
from jobs.export import c
from jobs.runs.run import RunData, Table
from jobs.runs.start import as_begun
from jobs.storage.folder import RunFolder
from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding
from neat_core.data.tiles import TargetScale
from neat_core.evaluation.scores import scores
from neat_core.genome.arrays import LINK, NODE, Genome
from neat_core.model.model import Model
from neat_core.simd.activations import ACTIVATION_NAMES, IDENTITY

HIDDEN = 100
LIBRARY = (
    '#include "model.h"\nvoid predict(const float *features, float *answers) { model_predict(features, answers); }\n'
)
TIMER = """
#include <stdio.h>
#include <time.h>
void predict(const float *, float *);
static float features[ROWS][FEATURES], answers[ROWS][CLASSES];
int main(void) {
    if (fread(features, sizeof features, 1, stdin) != 1) return 1;
    for (int round = 0; round < 21; round++) {
        clock_t began = clock();
        for (int row = 0; row < 20000; row++) predict(features[row % ROWS], answers[row % ROWS]);
        fprintf(stderr, "%f\\n", (clock() - began) * 1e6 / CLOCKS_PER_SEC / 20000);
    }
    return fwrite(answers, sizeof answers, 1, stdout) != 1;
}
"""


def mlp_model(dataset: Dataset, rows: np.ndarray) -> Model:
    encoding = Encoding.fit(dataset.features, rows, "standard")
    encoded = encoding.apply(dataset.features, rows).T
    mlp = MLPClassifier((HIDDEN,), early_stopping=True, random_state=0).fit(encoded, dataset.labels(rows))
    if dataset.target.outputs == 1:  # scikit-learn's one logit is the second class's
        mlp.coefs_[1], mlp.intercepts_[1] = -mlp.coefs_[1], -mlp.intercepts_[1]
    inputs = len(encoding.inputs)
    links = [
        (-1, first_source + source, first_target + target, weight, True, False)
        for weights, first_source, first_target in zip(mlp.coefs_, (0, inputs), (inputs, inputs + HIDDEN), strict=True)
        for (source, target), weight in np.ndenumerate(weights)
    ]
    nodes = np.zeros(HIDDEN + dataset.target.outputs, NODE)
    nodes["bias"], nodes["activation"] = np.concatenate(mlp.intercepts_), IDENTITY
    nodes["activation"][:HIDDEN] = ACTIVATION_NAMES.index("relu")
    network = Genome(np.array(links, LINK), nodes, inputs, dataset.target.outputs)
    return Model(dataset.target, encoding, (network,), TargetScale())


def measure(model: Model, dataset: Dataset, rows: np.ndarray, folder: Path) -> list[str]:
    def run(*command: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(command, cwd=folder, input=given, capture_output=True, check=True)

    (folder / "model.h").write_bytes(c.export(model))
    (folder / "library.c").write_text(LIBRARY)
    (folder / "timer.c").write_text(TIMER)
    run("cc", "-std=c99", "-O2", "-c", "library.c")
    size = int(run("size", "library.o").stdout.splitlines()[1].split()[3])
    shape = {"ROWS": len(rows), "FEATURES": len(model.encoding.columns), "CLASSES": len(model.target.classes)}
    run("cc", "-O2", *(f"-D{name}={count}" for name, count in shape.items()), "timer.c", "library.o", "-lm", "-otimer")
    timed = run("./timer", given=dataset.features.values[:, rows].T.tobytes())
    outputs = np.frombuffer(timed.stdout, np.float32).reshape(len(rows), -1)
    np.testing.assert_allclose(outputs, model.outputs(dataset.features, rows), atol=1e-4)
    cost, microseconds = c.cost(model), np.median([float(line) for line in timed.stderr.split()])
    counts = model.connections, cost.weight_bytes, size, cost.multiplications
    score = scores(dataset, rows, outputs)["balanced_accuracy"]
    return [*map("{:,}".format, counts), f"{microseconds:.2f}", f"{score:.3f}"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("run", type=Path)
    run = parser.parse_args().run
    folder = RunFolder.existing(run)
    job = as_begun(folder.read_job(), folder)
    (dataset, *_), parts, _ = RunData.of(Table.read(job), job)
    models = {"evolved": Model.load(run), "MLP": mlp_model(dataset, np.r_[parts.train, parts.validation])}
    costs = "Connections", "Weight bytes", "Code and tables, bytes", "Multiplications", "µs"
    with tempfile.TemporaryDirectory() as folder:
        rows = ([name, *measure(model, dataset, parts.test[:20_000], Path(folder))] for name, model in models.items())
        print_table(("Model", *costs, "Balanced accuracy"), rows)


if __name__ == "__main__":
    main()
