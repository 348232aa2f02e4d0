import pytest

from jobs.report.charts import BOTTOM, LEFT, RIGHT, TOP, line_chart, stacked_chart


@pytest.mark.parametrize("log_x", [False, True])
@pytest.mark.parametrize(
    "points",
    [
        [(1, 0)],
        [(113, -2.5)],
        [(0, 1), (9, 1)],
        [(1, 1e-12), (2, 3e-12)],
        [(1, -1e30), (10**6, 0.5)],
        [(1, None), (2, 4)],
    ],
)
def test_any_points_and_their_ticks_fall_inside_the_frame(points, log_x):
    chart = line_chart({"a": points}, log_x)
    assert chart.x_ticks
    assert len({tick.label for tick in chart.y_ticks}) == len(chart.y_ticks) > 1
    xs, ys = zip(*chart.lines[0].points, strict=True)
    assert all(LEFT <= x <= RIGHT for x in [*xs, *(tick.place for tick in chart.x_ticks)])
    assert all(TOP <= y <= BOTTOM for y in [*ys, *(tick.place for tick in chart.y_ticks)])


def test_a_point_sits_at_the_ticks_that_name_it():
    chart = line_chart({"a": [(0, 0), (2000, 0.4), (5000, 1)]})
    x_of, y_of = ({label: place for place, label in ticks} for ticks in (chart.x_ticks, chart.y_ticks))
    assert chart.lines[0].points[1] == (x_of["2,000"], y_of["0.4"])


def test_nothing_known_gives_no_chart():
    assert line_chart({"a": [(1, None)]}) is None


def test_bands_stack_and_taper_where_they_begin():
    old, new = stacked_chart({1: {"old": 10}, 2: {"old": 5, "new": 5}}).bands
    middle = (TOP + BOTTOM) / 2
    assert old.points == [(LEFT, BOTTOM), (RIGHT, BOTTOM), (RIGHT, middle), (LEFT, TOP)]
    assert new.points == [(LEFT, TOP), (RIGHT, middle), (RIGHT, TOP), (LEFT, TOP)]
