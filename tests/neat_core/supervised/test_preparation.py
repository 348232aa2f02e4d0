import numpy as np
import pytest

from neat_core.data.splitting import Split
from neat_core.settings.schema import DataSettings
from neat_core.supervised.preparation import Preparation, prepare, prepare_refit
from tests.genomes import dataset_of


@pytest.mark.parametrize(("validation_rows", "refit_rows"), [(1, 200), (10, 200), (200, 300)])
def test_a_tiny_validation_subject_does_not_shrink_the_subsample_of_the_refit(validation_rows, refit_rows):
    rows = np.arange(400 + validation_rows)
    dataset = dataset_of([rows], rows % 2, rows // 200)
    settings = DataSettings(balance="subsample", balance_tolerance=1)
    how = Preparation(Split(rows[:400], rows[400:], rows[:0]), settings, 0)
    _, prepared = prepare(dataset, how)
    (tiles, _), _ = prepare_refit(dataset, how._replace(scales=prepared.scales))
    assert np.count_nonzero(tiles[:, 1]) == refit_rows
