from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

from jobs.report.charts import NO_ANSWER, Bar, Bars, Lines, Matrix, Timeline
from jobs.report.classes import class_charts
from jobs.report.plots import bands, plot

pytestmark = pytest.mark.filterwarnings("error")

BARS = Bars([Bar("a", 0.5, "test", interval=(0.4, 0.6)), Bar("b", -2)], "class", "recall", 1)


def texts(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


@pytest.mark.parametrize("log_x", [False, True])
@pytest.mark.parametrize("points", [[(0, 0)], [(0, 1), (90, 1)], [(1, -1e30), (10**6, 0.5)], [(1, None), (2, 4)]])
def test_any_points_can_be_drawn(points, log_x):
    assert texts(plot(Lines({"a": points}, "size", "score", log_x=log_x))) >= {"size", "score"}


def test_a_chart_depends_on_no_other_chart_thread_or_setting_of_the_user():
    alone = plot(BARS)
    other = Bars([Bar(f"other {number}", 900 * number) for number in range(5)], "kind", "rows")
    with mpl.rc_context({"text.usetex": True, "font.size": 30}), ThreadPoolExecutor(4) as threads:
        assert list(threads.map(plot, [other, BARS] * 3))[1::2] == [alone] * 3
        assert mpl.rcParams["font.size"] == 30


def test_bands_stack_and_taper_where_they_begin():
    old, new = bands({1: {"old": 10}, 2: {"old": 5, "new": 5}})
    assert old == [(1, 0), (2, 0), (2, 5), (1, 10)]
    assert new == [(1, 10), (2, 5), (2, 10), (1, 10)]


def test_rows_without_an_answer_are_mistakes_of_their_class():
    runs = [{"confusion": [[3, 1], [0, 2]], "unanswered_by_class": [0, 4]}, {"confusion": [[4, 0], [0, 2]]}]
    matrix, mistakes, classes = (chart.content.table()[1] for chart in class_charts(Matrix.of(runs, ["a", "b"])))
    assert matrix == [("a", 7, 1, 0), ("b", 0, 4, 4)]
    assert mistakes == [(f"b → {NO_ANSWER}", 4, 0.5), ("a → b", 1, 0.125)]
    assert classes[1] == ("b", 0.5, 0.8, 8 / 13)


@pytest.mark.parametrize(
    ("truth", "answers", "expected"),
    [(["a", "b"], ["a", None], {"a", "b", NO_ANSWER, "wrong answer"}), ([1.0, 2.0], [3.0, None], {"1 to 3", "answer"})],
)
def test_a_timeline_bears_gaps_and_windows_without_an_answer(truth, answers, expected):
    trace = {"name": "dead", "times": [0, 1], "lows": [None, None], "highs": [None, None]}
    excerpt = {"unit": "seconds", "step": 1, "times": [0.5, 1.5], "truth": truth, "answers": answers, "traces": [trace]}
    assert texts(plot(Timeline(excerpt))) >= {"dead", "no samples", "truth", *expected}
