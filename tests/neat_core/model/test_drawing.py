import itertools
import math
import re
from xml.etree import ElementTree

import pytest

from neat_core.model.drawing import MAX_LINKS, draw
from tests.awkward import ensemble, evolved, random_model


def found(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def test_a_model_shows_itself_in_a_notebook_with_its_names_as_text():
    model = evolved(5)
    assert model._repr_html_() == model._repr_svg_() == draw(model)
    labels = {text.text for text in found(draw(model), "text")}
    assert labels >= {"</script>", "$x$ is missing", '""" = </script>', "<b>&amp;", "x y"}
    assert len(found(draw(model), "path")) == model.connections


def test_an_ensemble_shows_each_member():
    model = ensemble(2)
    assert "Member 3 of 3" in draw(model)
    assert len(found(draw(model), "path")) == model.connections


def test_at_a_thousand_connections_no_nodes_overlap_and_few_links_are_heavy():
    svg = draw(random_model(inputs=30, hidden=70, classes=10, connections=1000))
    _, _, width, height = map(float, ElementTree.fromstring(svg).get("viewBox").split())
    nodes = [group for group in found(svg, "g") if "node" in group.get("class", "")]
    places = [tuple(map(float, re.findall(r"-?\d+", node.get("transform")))) for node in nodes]
    assert len(places) == 110
    assert all(0 < x < width and 0 < y < height for x, y in places)
    assert min(itertools.starmap(math.dist, itertools.combinations(places, 2))) >= 10
    opacities = [float(path.get("opacity")) for path in found(svg, "path")]
    assert opacities == sorted(opacities)
    assert 10 < sum(opacity > 0.3 for opacity in opacities) < 150


def test_a_huge_network_shows_its_strongest_links_and_says_so():
    svg = draw(random_model(inputs=100, hidden=200, classes=5, connections=8000))
    assert len(found(svg, "path")) == MAX_LINKS
    assert f"the {MAX_LINKS:,} strongest are drawn" in svg


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("connections", [0, 1])
def test_a_bare_network_is_drawn(connections):
    assert len(found(draw(random_model(2, 0, 3, connections)), "path")) == connections
