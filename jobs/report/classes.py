"""The charts that follow from a confusion matrix."""

from collections.abc import Iterator

import numpy as np

from jobs.report.charts import Bar, Bars, Chart, Column, Matrix

MAX_CLASSES = 30  # in a confusion matrix
MAX_MISTAKES = 10


def class_charts(matrix: Matrix, prefix: str = "", caption: str = "") -> Iterator[Chart]:
    """The matrix, if it is small enough to read, its commonest mistakes, if any, and the scores of each class."""
    counts = np.array(matrix.counts)
    totals, called = counts.sum(axis=1), counts.sum(axis=0)
    if len(matrix.classes) <= MAX_CLASSES:
        how = "A row is a true class and a column an answer. Shading is the share of the row."
        yield Chart(f"{prefix}confusion", "Confusion matrix", matrix, f"{how} {caption}")
    if mistakes := _commonest_mistakes(matrix):
        content = Bars(mistakes, "true class → answer", "rows", form="{:,}", more=[Column("of the class", "{:.1%}")])
        yield Chart(f"{prefix}mistakes", "Commonest mistakes", content, "A true class → the answer that its rows got.")
    rows = []
    for at in totals.nonzero()[0].tolist():
        hits = counts[at, at]
        precision = hits / called[at] if called[at] else None
        rows.append(Bar(matrix.classes[at], hits / totals[at], more=(precision, 2 * hits / (totals[at] + called[at]))))
    content = Bars(rows, "class", "recall", 1, more=(Column("precision"), Column("F1")))
    yield Chart(f"{prefix}classes", "Scores by class", content, caption)


def _commonest_mistakes(matrix: Matrix) -> list[Bar]:
    counts = np.array(matrix.counts)
    totals = counts.sum(axis=1)
    np.fill_diagonal(counts, 0)
    order = np.argsort(-counts, axis=None, kind="stable")[: min(MAX_MISTAKES, np.count_nonzero(counts))]
    mistakes = []
    for true, said in zip(*np.unravel_index(order, counts.shape), strict=True):
        count = counts[true, said]
        mistakes.append(Bar(f"{matrix.classes[true]} → {matrix.answers[said]}", count, more=[count / totals[true]]))
    return mistakes
