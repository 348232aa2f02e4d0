import numpy as np
import pandas as pd
import pytest

from jobs.job import load_job
from jobs.tables import load_dataset
from jobs.tables.samples import read_samples
from neat_core.errors import InputError
from tests.recordings import assert_same, model_of, people, predicted, recording, save
from tests.tables import names_of, read, refusal, write

ROWS, SECOND, CLOCK = "data.windows.size=50", "data.windows.size=1s", "Time (s)"
ROW = np.arange(600)
MOMENTS = pd.Timestamp("2024-02-29 23:59:55") + pd.to_timedelta(ROW * 20, unit="ms")


def with_clock(**columns):
    return lambda frame, _: frame.drop(columns=CLOCK).assign(**columns)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read(people(tmp_path_factory.mktemp("clean")), ROWS)[0]


def test_a_clean_clock_gives_a_rate_and_changes_no_sample(clean, tmp_path):
    plain, _ = read(people(tmp_path, with_clock()), ROWS)
    assert (len(clean), clean.recipe.sampling.rate, plain.recipe.sampling.rate) == (36, 50, None)
    assert clean.features.values.tobytes() == plain.features.values.tobytes()


CLOCKS = {
    "seconds without a unit": {"t": ROW / 50},
    "a unit in the name": {"timeMs": ROW * 20},
    "only a unit": {"micros": (ROW * 20_000 + 2**32 - 10**6) % 2**32},
    "seconds since 1970": {"timestamp": 1.7e9 + ROW / 50},
    "nanoseconds since 1970": {"stamp": 1_700_000_000_000_000_001 + ROW * 20_000_000},
    "a spreadsheet's days": {"time": 45_000.5 + ROW / 50 / 86_400},
    "dates": {"when": MOMENTS},
    "the day first": {"when": MOMENTS.strftime("%d/%m/%Y %H:%M:%S,%f")},
    "the month first": {"when": MOMENTS.strftime("%m/%d/%Y %I:%M:%S.%f %p")},
    "midnight": {"Date": MOMENTS.strftime("%Y-%m-%d"), "Time": MOMENTS.strftime("%H:%M:%S.%f")},
    "the end of summer time": {"when": (MOMENTS + pd.Timedelta("240D 1h")).tz_localize("UTC").tz_convert("CET")},
    "durations": {"time": MOMENTS - MOMENTS[0]},
    "whole seconds": {"when": MOMENTS.floor("s")},
    "a stamp for each packet": {"time_ms": np.where(ROW % 10, np.nan, ROW * 20)},
    "several": {"epoch (ms)": 1.7e12 + ROW * 20, "when": MOMENTS, "elapsed (s)": ROW / 50, "Counter": ROW % 256},
    "jitter": {"time": (ROW / 50 + np.random.default_rng(0).uniform(-0.008, 0.008, 600)).round(3)},
}


@pytest.mark.parametrize("form", CLOCKS)
def test_a_clock_in_any_form_gives_the_same_windows_without_a_warning(form, clean, tmp_path):
    dataset, notes = read(people(tmp_path, with_clock(**CLOCKS[form])), SECOND)
    assert_same(dataset, clean)
    assert dataset.recipe.sampling.rate == 50
    assert not any(word in notes for word in ("break", "Warning", "gap", "Resampled"))


def test_a_clock_is_found_behind_decimal_commas_and_in_parquet_with_chosen_features(clean, tmp_path):
    frames = [recording(person) for person in range(3)]
    commas = [save(frame, tmp_path / f"p{index}.csv", sep=";", decimal=",") for index, frame in enumerate(frames)]
    assert_same(read(commas, SECOND)[0], clean)
    for index, frame in enumerate(frames):
        with_clock(when=MOMENTS)(frame, index).to_parquet(tmp_path / f"p{index}.parquet")
    assert_same(read(tmp_path / "*.parquet", SECOND, "data.features=[x, y]")[0], clean)


@pytest.mark.parametrize(
    ("stamps", "kind"),
    [(ROW / 50 + 600 * (ROW >= 125), "3 holes"), (np.where(ROW < 125, ROW, ROW - 125) / 50, "3 resets")],
)
def test_a_break_ends_a_recording_and_is_counted(stamps, kind, tmp_path):
    dataset, notes = read(people(tmp_path, with_clock(time=stamps)), ROWS)
    assert dataset.window_starts[:5].tolist() == [0, 50, 125, 225, 275]
    assert f"3 breaks ({kind})" in notes
    assert len(read(tmp_path, ROWS, "data.time=none")[0]) == 36


@pytest.mark.parametrize("order", [np.random.default_rng(0).permutation(600), ROW[::-1]])
def test_rows_in_another_order_give_the_same_dataset_and_recipe(order, clean, tmp_path):
    dataset, _ = read(people(tmp_path, lambda frame, _: frame.iloc[order]), ROWS)
    assert (dataset.features.values.tobytes(), dataset.recipe) == (clean.features.values.tobytes(), clean.recipe)


@pytest.mark.parametrize("twice", [ROW[100:110], ROW])
def test_a_row_written_twice_is_one_sample(twice, clean, tmp_path):
    dataset, notes = read(people(tmp_path, lambda frame, _: frame.loc[np.sort(np.append(ROW, twice))]), SECOND)
    assert_same(dataset, clean)
    assert f"{3 * len(twice):,} rows written twice" in notes


def test_subjects_whose_rows_alternate_are_put_apart(clean, tmp_path):
    table = pd.concat(recording(person).assign(subject=person) for person in range(3)).sort_values([CLOCK, "subject"])
    assert_same(read(save(table, tmp_path / "all.csv"), ROWS)[0], clean)


@pytest.mark.parametrize("has_clock", [True, False])
def test_a_dropped_line_is_a_missing_sample_and_shifts_nothing(has_clock, tmp_path):
    frame = recording() if has_clock else recording().drop(columns=CLOCK)
    lines = frame.to_csv(index=False).splitlines()
    lines[61] = "1.0,2.0"
    dataset, _ = read(write(tmp_path / "cut.csv", "\n".join(lines) + "\n"), ROWS, "data.drop_bad_lines=true")
    expected = frame.x.mask(frame.index == 60).groupby(ROW // 50).mean()
    np.testing.assert_allclose(dataset.features.values[0], expected, atol=1e-6)


def hum(rate, person):
    """A slow wave, and at 100 Hz also a fast one that every fourth sample would show as a constant."""
    frame = recording(person, rows=12 * rate, rate=rate)
    fast = np.cos(2 * np.pi * 25 * frame[CLOCK]) if rate == 100 else 0
    return frame.assign(x=np.sin(2 * np.pi * frame[CLOCK]) + fast)


def test_recordings_are_brought_to_the_lowest_rate_without_aliasing(tmp_path):
    dataset, notes = read(people(tmp_path, lambda _, person: hum(100 if person else 25, person)), SECOND)
    assert (dataset.recipe.sampling.rate, dataset.recipe.windows.size, len(dataset)) == (25, 25, 36)
    np.testing.assert_allclose(dataset.features.values[0], 0, atol=0.01)
    assert "Resampled to one rate, 25 Hz (as in p0.csv), from 100 Hz (p1.csv, p2.csv)" in notes
    raised, _ = read(tmp_path, SECOND, "data.rate=100")
    assert len(predicted(model_of(raised), [tmp_path / "p0.csv"])) == 11


@pytest.mark.parametrize(
    "clock", [{CLOCK: ROW / 10}, {"time_ms": ROW * 100}, {"when": MOMENTS[0] + (MOMENTS - MOMENTS[0]) * 5}]
)
def test_data_too_slow_for_the_model_is_refused_with_both_rates(clock, clean, tmp_path):
    frame = with_clock(**clock)(recording(), 0)
    with pytest.raises(InputError, match="at 10 Hz, and the model needs 50 Hz"):
        predicted(model_of(clean), [save(frame, tmp_path / "slow.csv")])
    with pytest.raises(InputError, match="at 10 Hz, and the model needs 50 Hz"):
        model_of(clean).predict(frame)


def test_faster_data_is_brought_to_the_models_rate(clean, tmp_path):
    table = predicted(model_of(clean), [save(recording(rows=1200, rate=100), tmp_path / "fast.csv")])
    assert (table.start.tolist(), table.first_row.tolist()) == (list(range(12)), list(range(1, 1200, 100)))
    plain = save(recording(rows=1200).drop(columns=CLOCK), tmp_path / "plain.csv")
    assert (len(predicted(model_of(clean), [plain])), len(predicted(model_of(clean), [plain], "data.rate=100"))) == (
        24,
        12,
    )


def test_a_unit_that_nothing_tells_is_asked_for_only_where_it_matters(clean, tmp_path):
    paths = people(tmp_path, with_clock(time=ROW * 20))
    assert "Set data.time_unit: s for 0.05 Hz, ms for 50 Hz" in refusal(paths, SECOND)
    assert_same(read(paths, SECOND, "data.time_unit=ms")[0], clean)
    assert_same(read(paths, SECOND, "data.rate=50")[0], clean)
    in_rows, _ = read(paths, ROWS)
    assert_same(in_rows, clean)
    with pytest.raises(InputError, match="steps of 100, and the model needs steps of 20"):
        model_of(in_rows).predict(recording().drop(columns=CLOCK).assign(time=ROW * 100))
    assert "Set data.rate" in refusal(people(tmp_path, with_clock()), SECOND)


def test_clocks_that_disagree_are_not_chosen_between(tmp_path):
    paths = people(tmp_path, with_clock(time_s=ROW / 50, time_ms=ROW * 50))
    assert "Set data.time" in refusal(paths, ROWS)
    assert read(paths, ROWS, "data.time=time_ms")[0].recipe.sampling.rate == 20


def test_a_measured_time_is_a_channel_and_a_clock_only_when_asked_for(tmp_path):
    paths = people(tmp_path, lambda frame, _: frame.assign(contact_time=frame.x + frame.y))
    assert names_of(read(paths, "data.windows={size: 50, statistics: mean}")[0]) == [
        "x_mean",
        "y_mean",
        "contact_time_mean",
    ]
    asked, _ = read(paths, "data.windows={size: 50, statistics: mean}", f"data.features=[x, {CLOCK}]")
    assert (names_of(asked), asked.recipe.sampling.rate) == (["x_mean", f"{CLOCK}_mean"], 50)
    assert predicted(model_of(asked), paths[:1]).start.tolist() == list(range(12))


@pytest.mark.parametrize("name", ["timestamp", "uptime", "Zeit"])
def test_a_falling_clock_is_no_feature_of_a_table(name, tmp_path):
    frame = with_clock(**{name: np.cumsum(np.random.default_rng(0).exponential(9, 600))[::-1]})(recording(), 0)
    assert names_of(read(save(frame, tmp_path / "newest-first.csv"))[0]) == ["x", "y"]


def test_a_class_and_a_subject_without_a_window_are_named(tmp_path):
    def shorten(frame, person):
        return frame.head(30) if person == 1 else frame.assign(label=frame.label.mask(ROW >= 580, "FALL"))

    dataset, notes = read(people(tmp_path, shorten), ROWS)
    assert dataset.target.classes == ("no", "yes")
    assert "Warning: no window is labelled FALL" in notes
    assert "Warning: no labelled window comes from the subject p1" in notes


def test_a_run_of_format_1_keeps_its_windows_across_a_hole(tmp_path):
    paths = people(tmp_path, with_clock(time=ROW / 50 + 600 * (ROW >= 125)))
    dataset, _ = load_dataset(load_job(list(map(str, paths)), ["label"], [ROWS]).as_format_1())
    assert dataset.window_starts.tolist() == list(range(0, 1800, 50))
    assert dataset.recipe.model_dump(exclude_defaults=True) == {"windows": {"size": 50, "stride": 50}}
    assert predicted(model_of(dataset), paths[:1]).first_row.tolist() == list(range(1, 600, 50))


def test_samples_can_be_read_without_a_target_or_windows(tmp_path):
    rows = "".join(f"{count % 256}\t{x}\t\n" for count, x in enumerate(recording().x))
    path = write(tmp_path / "xsens.txt", f"// Start Time: 0\n// Sample rate: 120.0Hz\nCounter\tAcc_X\n{rows}")
    samples = read_samples(load_job([str(path)], None, []))
    assert (samples.timeline.sampling.rate, samples.timeline.bounds.tolist()) == (120, [0, 600])
    assert [column.name for column in samples.channels.columns] == ["Acc_X"]


@pytest.mark.parametrize(("reset", "offset"), [(300, 0), (300, 0.007), (550, 0)])
def test_shuffled_rows_whose_clock_was_reset_are_refused(reset, offset, tmp_path):
    stamps = np.where(reset > ROW, ROW / 50, (ROW - reset) / 50 + offset)
    path = save(recording().assign(**{CLOCK: stamps}).sample(frac=1, random_state=0), tmp_path / "mixed.csv")
    assert "cannot be sorted" in refusal(path, ROWS)


def test_a_clock_that_jitters_by_more_than_a_step_is_no_channel(clean, tmp_path):
    stamps = ROW / 50 + np.random.default_rng(0).normal(0, 0.02, 600)
    assert_same(read(people(tmp_path, with_clock(time=stamps)), ROWS)[0], clean)
