"""Running each kind of export as its user would."""

import re
import runpy
import shutil
import subprocess

import numpy as np
import onnxruntime
import pytest

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-O2"]
LANGUAGES = {"c": ["cc", "-std=c99"], "c++": ["c++", "-x", "c++", "-std=c++11"]}
LANGUAGES["sanitized c"] = [*LANGUAGES["c"], "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

_TYPES = {"float": np.float32, "double": np.float64}
_PREDICT = """
#include <stdio.h>
#include "model.h"
#ifndef MODEL_CLASSES
#define MODEL_CLASSES MODEL_TARGETS
#endif
int main(void) {
    REAL features[MODEL_FEATURES];
    ANSWER answers[MODEL_CLASSES];
#ifdef MODEL_CHANNELS
    REAL samples[MODEL_WINDOW_SIZE * MODEL_CHANNELS];
    while (fread(samples, sizeof samples, 1, stdin) == 1) {
        model_window_features(samples, features);
#else
    while (fread(features, sizeof features, 1, stdin) == 1) {
#endif
        model_predict(features, answers);
        fwrite(answers, sizeof answers, 1, stdout);
    }
    return 0;
}
"""


def compile_and_run(folder, source, given=b"", language="c"):
    if not shutil.which(LANGUAGES[language][0]):
        pytest.skip(f"there is no {language} compiler")
    (folder / "main.c").write_text(source)
    subprocess.run([*LANGUAGES[language], *STRICT, "main.c", "-o", "main", "-lm"], cwd=folder, check=True)
    return subprocess.run([folder / "main"], input=given, stdout=subprocess.PIPE, check=True).stdout


def run_c(header, rows, folder, language="c"):
    """`rows` are features, or for a windowed model windows of samples."""
    (folder / "model.h").write_bytes(header)
    real, answer = re.search(r"model_predict\(const (\w+) \*features, (\w+)", header.decode()).groups()
    source = _PREDICT.replace("REAL", real).replace("ANSWER", answer)
    answers = compile_and_run(folder, source, rows.astype(_TYPES[real]).tobytes(), language)
    return np.frombuffer(answers, _TYPES[answer]).reshape(len(rows), -1)


def run_onnx(graph, rows, name="probabilities"):
    return onnxruntime.InferenceSession(graph).run([name], {"windows" if rows.ndim == 3 else "features": rows})[0]


def imported(source, folder):
    (folder / "model.py").write_bytes(source)
    return runpy.run_path(str(folder / "model.py"))
