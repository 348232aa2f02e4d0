import itertools
import math
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from neat_core.data.dataset import Column
from neat_core.model.drawing import NARROW, WIDE, draw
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
    assert len(found(svg, "path")) == WIDE.links
    assert f"the {WIDE.links:,} strongest are drawn" in svg


def test_with_too_many_inputs_the_links_drawn_are_still_the_strongest():
    model = random_model(inputs=300, hidden=10, classes=5, connections=900)
    svg = draw(model)
    drawn = {tuple(map(int, re.findall(r"s(\d+)", path.get("class")))) for path in found(svg, "path")}
    strongest = sorted(model.networks[0].links, key=lambda link: -abs(link["weight"]))[: len(drawn)]
    assert f"Connections: 900, of which the {len(drawn)} strongest are drawn" in svg
    assert drawn == {(link["source"], link["target"]) for link in strongest}


def labels_of_inputs(names, size=WIDE):
    model = random_model(inputs=len(names), hidden=0, classes=2, connections=len(names))
    model = replace(model, encoding=replace(model.encoding, columns=tuple(map(Column, names))))
    nodes = [group for group in found(draw(model, size), "g") if "node" in group.get("class", "")]
    return [" ".join(text.text for text in node if text.tag.endswith("text")) for node in nodes[:-1]]


def test_evolved_features_keep_their_whole_names_or_on_a_phone_get_numbers():
    names = [f"correlation of torso_acc_y + rleg_acc_{axis} with larm_acc_x between 1.2 and 3.4 Hz" for axis in "xy"]
    assert labels_of_inputs(names) == names
    assert labels_of_inputs(names, NARROW) == ["input 1", "input 2"]


def test_names_too_long_to_show_never_look_alike():
    assert len(set(labels_of_inputs([f"{'a' * 200}{middle}{'z' * 200}" for middle in range(3)]))) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("connections", [0, 1])
def test_a_bare_network_is_drawn(connections):
    assert len(found(draw(random_model(2, 0, 3, connections)), "path")) == connections
