from sklearn.utils.estimator_checks import parametrize_with_checks

from neat_core import NEATClassifier, NEATRegressor

QUICK = {"population": 6, "generations": 2, "settings": {"training.steps": 30, "training.final_steps": 200}}
NOT_REPEATED_ROWS = {"check_sample_weight_equivalence_on_dense_data": "repeating a row changes the split and batches"}


@parametrize_with_checks(
    [NEATClassifier(**QUICK), NEATRegressor(**QUICK)], expected_failed_checks=lambda _: NOT_REPEATED_ROWS
)
def test_scikit_learns_check_passes(estimator, check):
    check(estimator)
