import numpy as np
import pytest
from sklearn import metrics

from neat_core.evaluation.scores import scores
from tests.genomes import rings


def test_scores_agree_with_scikit_learn_in_all_and_for_each_subject():
    dataset, rows = rings(), np.arange(50, 450)
    outputs = np.random.default_rng(0).dirichlet(np.ones(3), len(rows))
    truth, predicted, result = dataset.targets[rows], outputs.argmax(axis=1), scores(dataset, rows, outputs)
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert result["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert result["loss"] == pytest.approx(metrics.log_loss(truth, outputs))
    assert result["confusion"] == metrics.confusion_matrix(truth, predicted).tolist()
    own = dataset.subjects[rows] == 4
    recall = metrics.recall_score(truth[own], predicted[own], average=None)
    assert list(result["by_subject"]["s4"]["recall_by_class"].values()) == pytest.approx(recall)
