import numpy as np
import pytest

from neat_core.signals.ordering import Tangled, unwrapped
from neat_core.signals.stretches import counted_stretches, stretches_of

ROW = np.arange(2000)
CLEAN = ROW / 50


def shape(stamps):
    return [(len(each.rows), len(each.missing), each.after) for each in stretches_of(np.asarray(stamps, float))]


STEADY = {
    "clean": lambda random: CLEAN,
    "even jitter": lambda random: (CLEAN + random.uniform(-0.008, 0.008, 2000)).round(3),
    "normal jitter": lambda random: CLEAN + random.normal(0, 0.003, 2000),
    "late stamps": lambda random: CLEAN + 0.015 * (random.random(2000) < 0.01),
    "stalls": lambda random: np.maximum.accumulate(CLEAN + 0.15 * (ROW % 500 == 250)) + ROW * 1e-7,
    "whole seconds": lambda random: np.floor(CLEAN + 0.7),
    "tenths": lambda random: np.floor(CLEAN * 10 + 1e-9) / 10,
    "a timer of 15.6 ms": lambda random: np.floor(CLEAN * 64) / 64,
    "packets": lambda random: ROW // 8 * 0.16 + np.repeat(random.uniform(0, 0.03, 250), 8),
    "bursts": lambda random: ROW // 8 * 0.16 + ROW % 8 * 1e-4 + np.repeat(random.uniform(0, 0.03, 250), 8),
    "uneven": lambda random: np.cumsum(random.exponential(0.02, 2000)),
}


@pytest.mark.parametrize("kind", STEADY)
def test_a_steady_sensor_gives_one_stretch_whatever_its_stamps_suffered(kind):
    for seed in range(10):
        [stretch] = stretches_of(STEADY[kind](np.random.default_rng(seed)))
        assert (list(stretch.rows), len(stretch.missing)) == (ROW.tolist(), 0)
        assert stretch.step == pytest.approx(0.02, rel=0.1 if kind == "uneven" else 0.002)
        assert stretch.has_rate(50)
        assert not stretch.has_rate(35)


@pytest.mark.parametrize("kind", STEADY)
def test_a_hole_or_a_reset_ends_a_stretch(kind):
    for seed in range(5):
        stamps = STEADY[kind](np.random.default_rng(seed))
        assert shape(stamps + 3 * (ROW >= 1040)) == [(1040, 0, None), (960, 0, "hole")]
        assert shape(stamps - 15 * (ROW >= 1040)) == [(1040, 0, None), (960, 0, "reset")]


def test_up_to_three_missing_samples_keep_their_places_and_more_are_a_hole():
    [stretch] = stretches_of(np.delete(CLEAN, [10, 500, 501, 502]))
    assert (stretch.missing.tolist(), stretch.step) == ([10, 499, 499, 499], pytest.approx(0.02))
    assert shape(np.delete(CLEAN, [500, 501, 502, 503])) == [(500, 0, None), (1496, 0, "hole")]
    counted = counted_stretches(range(100), np.array([10, 50, 50, 50, 50, 60]))
    assert [(each.rows, each.start, each.missing.tolist()) for each in counted] == [
        (range(50), 0, [10]),
        (range(50, 100), 55, [10]),
    ]


def test_a_sensor_that_loses_many_samples_keeps_its_rate():
    is_kept = np.random.default_rng(0).random(2000) > 0.05
    [stretch] = stretches_of(CLEAN[is_kept])
    assert (stretch.samples, stretch.step) == (2000, pytest.approx(0.02))


@pytest.mark.parametrize(("rows", "pause"), [(50, 2), (50, 0.2), (20, 60), (100, 5)])
def test_short_recordings_at_regular_intervals_are_not_taken_for_packets(rows, pause):
    found = stretches_of(CLEAN + ROW // rows * pause)
    assert [len(each.rows) for each in found] == [rows] * (2000 // rows)
    assert [each.step for each in found] == pytest.approx([0.02] * len(found))


def test_a_lost_packet_is_a_hole():
    assert shape(np.delete(ROW // 8 * 0.16, range(800, 808))) == [(800, 0, None), (1192, 0, "hole")]


@pytest.mark.parametrize("rate", [128, 750, 1500])
def test_stamps_rounded_to_milliseconds_give_the_true_rate(rate):
    [stretch] = stretches_of(np.round(ROW / rate * 1000))
    assert (stretch.samples, 1000 / stretch.step) == (2000, pytest.approx(rate, rel=1e-3))


def moved(order):
    order = order.copy()
    order[[100, 101, 700, 1500]] = order[[101, 100, 1500, 700]]
    return order


@pytest.mark.parametrize(
    "order",
    [
        ROW[::-1],
        np.random.default_rng(0).permutation(2000),
        moved(ROW),
        np.roll(ROW, 700),
        np.random.default_rng(0).permuted(ROW.reshape(-1, 10), axis=1).ravel(),
        np.random.default_rng(0).permutation(ROW.reshape(-1, 100)).ravel(),
    ],
)
@pytest.mark.parametrize("kind", ["clean", "even jitter"])
def test_rows_that_are_merely_out_of_order_are_sorted(order, kind):
    [stretch] = stretches_of(STEADY[kind](np.random.default_rng(0))[order])
    assert order[stretch.rows].tolist() == ROW.tolist()


def test_shuffled_rows_whose_stamps_repeat_are_not_sorted_by_guess():
    with pytest.raises(Tangled):
        stretches_of(np.random.default_rng(0).permutation(np.tile(CLEAN, 2)))


@pytest.mark.parametrize(("first", "second"), [(0.02, 0.04), (0.04, 0.02), (0.01, 0.1), (0.02, 0.03)])
@pytest.mark.parametrize("count", [600, 1400])
def test_a_change_of_rate_ends_a_stretch(first, second, count):
    found = stretches_of(np.cumsum(np.where(count > ROW, first, second)))
    assert [each.step for each in found] == pytest.approx([first, second])
    assert abs(len(found[0].rows) - count) <= 1


def test_a_counter_that_overflows_goes_on_and_one_that_is_reset_does_not():
    assert np.diff(unwrapped(ROW % 256.0)).tolist() == [1] * 1999
    assert np.diff(unwrapped((ROW * 20.0 + 60_000) % 2**16)).tolist() == [20] * 1999
    assert unwrapped(ROW % 630.0).max() == 629


def test_a_hole_within_a_coarse_stamp_is_set_apart_and_leaves_the_rate():
    stamps = np.delete(np.floor(CLEAN), np.s_[410:440])
    assert shape(stamps) == [(400, 0, None), (20, 0, "hole"), (1550, 0, "hole")]
    assert [each.step for each in stretches_of(stamps)] == pytest.approx([0.02] * 3)


@pytest.mark.parametrize("jitter", [0.012, 0.02, 0.04])
def test_jitter_of_several_steps_moves_no_row(jitter):
    [stretch] = stretches_of((CLEAN + np.random.default_rng(0).normal(0, jitter, 2000)).round(3))
    assert (list(stretch.rows), len(stretch.missing)) == (ROW.tolist(), 0)


def test_a_small_change_of_rate_is_a_break():
    stamps = np.append(CLEAN[:1000], 20 + np.arange(1000) / 47)
    assert shape(stamps) == [(1000, 0, None), (1000, 0, "rate change")]
