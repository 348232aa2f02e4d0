"""The pages on a phone, on paper and in the dark."""

import re
import shutil

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from tests.browser import ask, chromium
from tests.reports import NAMES, enlarge

pytestmark = pytest.mark.system

DARK = "--blink-settings=preferredColorScheme=0"


@pytest.fixture(scope="module")
def many_classes(run, tmp_path_factory):
    return enlarge(shutil.copytree(run, tmp_path_factory.mktemp("many") / "run"), generations=9, subjects=9, classes=19)


def on_screen(selector):
    """For each element that is displayed, whether all of it lies within the window's width."""
    return f"""[...page.querySelectorAll('{selector}')].map(element => element.getBoundingClientRect())
        .filter(box => box.width).map(box => box.left >= 0 && box.right <= frames[0].innerWidth)"""


def printed(folder, tmp_path):
    chromium(folder / "report.html", f"--print-to-pdf={tmp_path / 'page.pdf'}", "--no-pdf-header-footer", DARK)
    return list(pypdfium2.PdfDocument(tmp_path / "page.pdf"))


def lines_of(sheet):
    return [line.strip() for line in sheet.get_textpage().get_text_bounded().splitlines()]


def brightness(colour):
    return np.mean([int(part) for part in re.findall(r"\d+", colour)[:3]])


@pytest.mark.parametrize("width", [360, 1300])
def test_names_are_text_and_nothing_sticks_out(run, large_run, stream_run, width):
    question = """{
        texts: ['.confusion tbody th', '#answer .names span', '.drawing .node title', '#data .names span'].map(
            selector => [...page.querySelectorAll(selector)].map(element => element.textContent)),
        strays: page.querySelectorAll('script, img, h1 b, header i').length,
        width: page.documentElement.scrollWidth,
        title: page.title,
    }"""
    small, *others = (ask(folder / "report.html", width, question) for folder in (run, large_run, stream_run))
    classes, columns, nodes, subjects = small["texts"]
    assert set(classes) == set(columns) == set(subjects) == set(NAMES)
    assert set(nodes) >= set(NAMES)
    assert small["title"].startswith("<b>run")
    for seen in small, *others:
        assert (seen["strays"], seen["width"]) == (0, width)


def test_a_phone_shows_the_whole_matrix_and_the_networks_outputs(many_classes):
    selectors = ".confusion tbody th", ".confusion td", '.drawing .node text[x="9"]'
    names, cells, outputs = ask(many_classes / "report.html", 390, f"[{', '.join(map(on_screen, selectors))}]")
    assert (names, cells) == ([True] * 19, [True] * 19 * 20)
    assert len(outputs) >= 19 and all(outputs)


def test_bars_give_way_to_their_figures_only_where_they_have_no_room(stream_run):
    shown = [ask(stream_run / "report.html", width, on_screen("#chart-events .track")) for width in (390, 1300)]
    assert shown == [[], [True, True]]


def test_a_phone_shows_every_figure_of_a_studys_table(tuning_study):
    assert ask(tuning_study / "report.html", 390, on_screen("[data-heading=difference]")) == [True] * 5


def test_on_paper_a_studys_table_has_its_last_column_and_folded_parts_are_open(tuning_study, tmp_path):
    text = " ".join(line for sheet in printed(tuning_study, tmp_path) for line in lines_of(sheet))
    assert "better on connections" in text
    assert "final_steps:" in text


@pytest.mark.parametrize("name", ["many_classes", "stream_run", "tuning_study"])
def test_paper_is_white_and_no_sheet_ends_with_a_heading(name, request, tmp_path):
    folder = request.getfixturevalue(name)
    headings = set(re.findall("<(?:h2|h3|summary)>([^<]*)", (folder / "report.html").read_text().replace("&#39;", "'")))
    sheets = printed(folder, tmp_path)
    assert len(headings & {line for sheet in sheets for line in lines_of(sheet)}) > 3
    assert headings.isdisjoint(lines_of(sheet)[-1] for sheet in sheets)
    assert np.median(sheets[0].render(scale=0.2).to_numpy()) == 255


def test_in_the_dark_all_text_is_light(stream_run):
    question = """[getComputedStyle(page.querySelector('section')).backgroundColor,
        getComputedStyle(page.querySelector('.drawing svg')).backgroundColor,
        ...[...page.querySelectorAll('svg text')].map(text => getComputedStyle(text).fill),
        ...[...page.querySelectorAll('p, th, a')].map(text => getComputedStyle(text).color)]"""
    section, drawing, *inks = ask(stream_run / "report.html", 1100, question, DARK)
    assert max(brightness(section), brightness(drawing)) < 50
    assert min(map(brightness, inks)) > 150


def test_a_chart_that_is_copied_out_keeps_its_colours(stream_run, tmp_path):
    copy = tmp_path / "copy.svg"
    copy.write_text(ask(stream_run / "report.html", 1100, "page.querySelector('#chart-timeline svg').outerHTML"))
    chromium(copy, f"--screenshot={tmp_path / 'copy.png'}")
    pixels = np.array(Image.open(tmp_path / "copy.png").convert("RGB"), int)
    assert (pixels[..., 2] - pixels[..., 0] > 100).any()
    assert np.mean(pixels.sum(axis=2) < 100) < 0.01
