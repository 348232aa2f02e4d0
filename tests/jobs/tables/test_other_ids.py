"""A column is taken for the subjects' by how it behaves, and an honest one is left alone."""

import numpy as np
import pandas as pd
import pytest

from tests.jobs.tables.test_subjects import assert_knows_the_people, pasted, save
from tests.tables import names_of, read, refusal

FEATURES = ["mark", "a", "b", "c"]


def people(label="one each"):
    """Twelve who are easy to tell apart. The index says whose a row is."""
    random = np.random.default_rng(0)
    person = np.arange(360) // 30
    cells = 2 * random.normal(size=(12, 4))[person] + 0.3 * random.normal(size=(360, 4))
    frame = pd.DataFrame(cells, person, FEATURES).assign(mark=person + random.random(360) / 2)
    return frame.assign(label=person % 2 if label == "one each" else random.integers(2, size=360))


def strangers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 4)), columns=FEATURES)
    return frame.assign(label=random.integers(2, size=600))


@pytest.mark.parametrize("column", ["sujet", "Versuchsperson", "Probanden-Nr", "被试"])
def test_other_languages_name_the_subjects_too(tmp_path, column):
    frame = people("mixed")
    assert_knows_the_people(read(save(tmp_path / "all.csv", frame.assign(**{column: frame.index})))[0])


@pytest.mark.parametrize(
    ("column", "label"), [("SEQN", "one each"), ("group", "one each"), ("device", "mixed"), ("user_id_anon", "mixed")]
)
@pytest.mark.parametrize("form", ["{}", "k{}x"])
def test_a_column_that_behaves_as_ids_do_is_refused_with_a_setting_that_works(tmp_path, column, label, form):
    frame = people(label).sample(frac=1, random_state=0)
    path = save(tmp_path / "all.csv", frame.assign(**{column: frame.index.map(form.format)}))
    assert_knows_the_people(read(path, pasted(refusal(path)))[0])


def test_such_a_column_is_noticed_where_each_person_has_several_files(tmp_path):
    frame = people().assign(eid=lambda frame: frame.index)
    paths = [save(tmp_path / f"{n}.csv", frame[15 * n : 15 * n + 15]) for n in range(24)]
    assert_knows_the_people(read(paths, pasted(refusal(paths)))[0])


def test_people_of_one_age_need_no_setting(tmp_path):
    frame = people().assign(age=lambda frame: 20 + frame.index % 10)
    assert_knows_the_people(read([save(tmp_path / f"{n}.csv", frame.loc[n]) for n in range(12)])[0])


def test_a_quantity_that_settles_the_label_stays_a_feature(tmp_path):
    frame = strangers()
    dose = np.arange(600) % 30
    frame = frame.assign(**{name: frame[name] + dose for name in FEATURES}, dose=dose, label=dose > 14)
    assert "dose" in names_of(read(save(tmp_path / "all.csv", frame))[0])


@pytest.mark.parametrize("column", ["name", "users", "unit", "heat index", "cycle_time", "T"])
def test_a_count_named_like_an_id_or_a_clock_stays_a_feature(tmp_path, column):
    frame = strangers().assign(**{column: np.random.default_rng(1).integers(20, 60, size=600)})
    assert column in names_of(read(save(tmp_path / "all.csv", frame))[0])


def test_many_small_folders_of_numbered_files_may_be_people(tmp_path):
    frame = people()
    paths = [save(tmp_path / f"{n // 2}/v{n}.csv", frame[15 * n : 15 * n + 15]) for n in range(24)]
    assert_knows_the_people(read(paths, pasted(refusal(paths)))[0])
