import re
from urllib.parse import unquote

from tests.forked import summary_of
from tests.reports import numbers_of, text_of


def test_the_headline_is_the_figure_to_quote(tuning_study):
    text = text_of(tuning_study)
    quoted = re.search(r"without its test rows, scores (\S+)", text)[1]
    assert f"Predicting label {quoted} balanced accuracy" in text
    assert numbers_of(tuning_study, "scores")[0]["model"] == "chosen within each fold"
    assert re.search("method (beats|loses to) gradient boosting", text)


def test_subjects_are_sorted_and_link_to_their_runs_and_back(tuning_study):
    chart = (tuning_study / "report.html").read_text().partition('id="chart-subjects"')[2].partition("</table>")[0]
    links = re.findall('<a href="([^"]*)">([^<]*)', chart)
    assert [subject for _, subject in links] == ["p1", "p2", "p3", "p10"]
    for address, subject in links:
        page = tuning_study / unquote(address)
        assert subject in summary_of(page.parent)["scores"]["test"]["by_subject"]
        assert '<a href="../report.html">' in page.read_text()
