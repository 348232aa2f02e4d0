"""A model's networks as SVG: inputs on the left, outputs on the right, and hidden nodes between them by depth.

A link's width and opacity follow its weight, so a dense network shows its strong paths against a faint rest.
Pointing at a node leaves only its own links. That takes CSS alone, since notebooks run no scripts in an output.
"""

import hashlib
from html import escape
from typing import NamedTuple, Protocol

import numpy as np

from neat_core.data.dataset import Target
from neat_core.data.encoding import Encoding
from neat_core.genome.arrays import Genome
from neat_core.model.labels import Label, labels, printable, text_width
from neat_core.model.layout import first_output, layers, settle, strongest_links
from neat_core.simd.activations import ACTIVATION_NAMES

MAX_MEMBERS = 3
ROW, LINE, LETTER = 17, 12, 6.4  # pixels
INK, SOFT, POSITIVE, NEGATIVE = "#1c2430", "#5b6675", "#1f66b3", "#d9662b"

# Colours are attributes, which every program that opens SVG knows.
_STYLE = """
.ID path{pointer-events:none}.ID .node:hover{font-weight:700}.ID .reach{pointer-events:all}
:where(.ID:has(.node:hover)) path{opacity:.03}
"""


class Size(NamedTuple):
    """Past its limits the strongest connections are drawn, and the caption says so."""

    width: int
    links: int
    hidden: int
    input_letters: int  # on a line
    output_letters: int
    numbers_inputs: bool  # whether inputs are only numbered, if their names take more than a line


WIDE = Size(980, links=1500, hidden=300, input_letters=76, output_letters=26, numbers_inputs=False)
NARROW = Size(350, links=500, hidden=60, input_letters=16, output_letters=20, numbers_inputs=True)


class Drawable(Protocol):
    """What it takes of a `Model`, which draws itself in notebooks."""

    @property
    def target(self) -> Target: ...

    @property
    def encoding(self) -> Encoding: ...

    @property
    def networks(self) -> tuple[Genome, ...]: ...

    def to_json(self) -> str: ...


def draw(model: Drawable, size: Size = WIDE) -> str:
    scope = "n" + hashlib.sha256(model.to_json().encode()).hexdigest()[:8]  # an SVG's styles apply to its whole page
    inputs, outputs = input_names(model), output_names(model)
    shown = labels(inputs, size.input_letters, most_lines=3)
    if size.numbers_inputs and any(len(label) > 1 for label in shown):
        shown = [[f"input {number}"] for number in range(1, len(inputs) + 1)]
    ends = list(zip(inputs + outputs, shown + labels(outputs, size.output_letters, most_lines=3), strict=True))
    parts = []
    rules = [_STYLE]
    top = float(ROW)
    for number, network in enumerate(model.networks[:MAX_MEMBERS], 1):
        panel = _Panel(network, ends, size, key=f"m{number}s")
        member = f"Member {number} of {len(model.networks)}. " if len(model.networks) > 1 else ""
        parts.append(f'<g transform="translate(0 {top:.0f})">{panel.svg(member)}</g>')
        rules += panel.hover_rules()
        top += panel.height + ROW
    style = "".join(rules).replace("ID", scope)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{scope}" viewBox="0 0 {size.width} {top:.0f}" '
        f'width="{size.width}" style="max-width:100%;height:auto;background:#fff" role="img" aria-label="The network" '
        f'font-family="system-ui,sans-serif" font-size="11"><style>{style}</style><text y="14" fill="{SOFT}">'
        f'<tspan fill="{POSITIVE}">Blue</tspan> weights are positive, <tspan fill="{NEGATIVE}">orange</tspan> negative.'
        f"</text>{''.join(parts)}</svg>"
    )


class _Panel:
    """One network."""

    def __init__(self, network: Genome, ends: list[tuple[str, Label]], size: Size, key: str) -> None:
        """`ends` has the name and label of each input, and then of each output."""
        self.network, self.key, self.size = network, key, size
        self.first_output = first_output(network)
        slots = [*range(network.inputs), *range(self.first_output, self.first_output + network.outputs)]
        self.ends = dict(zip(slots, ends, strict=True))
        self.links = strongest_links(network, size.links, size.hidden)
        self.layers = layers(network, self.links)
        tallest = max(self._heights(layer).sum() for layer in self.layers)
        self.height = 3 * ROW + max(tallest, ROW * min(12 + len(self.links) // 14, 36))
        self.places = self._places()

    def svg(self, member: str) -> str:
        total = len(self.network.links)
        connections = f"Connections: {total:,}"
        if len(self.links) < total:
            connections += f", of which the {len(self.links):,} strongest are drawn"
        if self.links["delayed"].any():
            connections += ". Dashed ones are delayed"
        hidden = f"Hidden nodes: {self.first_output - self.network.inputs:,}"
        if self.network.nodes["time_constant"].any():
            hidden += ". Ringed nodes have a time constant"
        return (
            f'<text y="14" fill="{SOFT}">{member}{hidden}.</text>'
            f'<text y="{14 + ROW}" fill="{SOFT}">{connections}.</text>'
            f'<g fill="none">{"".join(self._paths())}</g><g fill="{INK}">{"".join(map(self._node, self.places))}</g>'
        )

    def hover_rules(self) -> list[str]:
        return [f".ID:has(.node.{self.key}{slot}:hover) path.{self.key}{slot}{{opacity:.9}}" for slot in self.places]

    def _label(self, slot: int) -> Label:
        return self.ends[slot][1] if slot in self.ends else [""]

    def _heights(self, layer: list[int]) -> np.ndarray:
        return np.array([ROW + LINE * (len(self._label(slot)) - 1) for slot in layer])

    def _places(self) -> dict[int, tuple[float, float]]:
        room = self.height - 3 * ROW
        y = np.zeros(self.network.inputs + len(self.network.nodes))
        for layer in self.layers:
            heights = self._heights(layer)
            y[layer] = (heights.cumsum() - heights / 2) / max(heights.sum(), 1)
        settle(y, self.layers[1:-1], self.links, gap=14 / room)
        left, right = (
            14 + LETTER * max((text_width(line) for slot in layer for line in self._label(slot)), default=0)
            for layer in (self.layers[0], self.layers[-1])
        )
        xs = np.linspace(left, self.size.width - right, len(self.layers)).tolist()
        return {slot: (x, 3 * ROW + y[slot] * room) for x, layer in zip(xs, self.layers, strict=True) for slot in layer}

    def _paths(self) -> list[str]:
        sizes = np.abs(self.links["weight"])
        if not sizes.any():
            return []
        # The more links there are, the smaller the share that gets ink.
        shares = np.minimum(sizes / np.quantile(sizes[sizes > 0], 0.99), 1) ** np.clip(
            np.log10(len(sizes)) - 0.8, 0.8, 3
        )
        floor = float(np.clip(15 / len(sizes), 0.04, 0.3))
        paths = []
        for link, share in zip(self.links, shares.tolist(), strict=True):
            source, target = int(link["source"]), int(link["target"])
            (x0, y0), (x1, y1) = self.places[source], self.places[target]
            bend = (x1 - x0) / 2
            start, end = (x0 + bend, x1 - bend) if bend else (x0 - 40, x1 - 40)  # an output may read another
            lift, dashes = 0, ""
            if link["delayed"]:  # it leaves to the right and arrives from the left, in an arc clear of a prompt twin
                reach = max(bend, 26)
                start, end = x0 + reach, x1 - reach
                lift, dashes = 30 if bend >= 0 else 60, ' stroke-dasharray="5 3"'
            colour = NEGATIVE if link["weight"] < 0 else POSITIVE
            paths.append(
                f'<path class="{self.key}{source} {self.key}{target}" stroke="{colour}" '
                f'd="M{x0:.0f} {y0:.0f}C{start:.0f} {y0 - lift:.0f} {end:.0f} {y1 - lift:.0f} {x1:.0f} {y1:.0f}" '
                f'stroke-width="{0.6 + 1.9 * share:.1f}" opacity="{floor + (0.85 - floor) * share:.2f}"{dashes}/>'
            )
        return paths

    def _node(self, slot: int) -> str:
        x, y = self.places[slot]
        facts = []
        shape = f'<circle r="4" fill="#fff" stroke="{INK}"/>'
        if slot in self.ends:
            name, lines = self.ends[slot]
            facts.append(printable(name[:300]))
            side = 'x="-9" text-anchor="end"' if slot < self.network.inputs else 'x="9"'
            shape = '<circle r="4"/>'
            for number, line in enumerate(lines):
                shape += f'<text {side} y="{4 + LINE * (number - (len(lines) - 1) / 2):g}">{escape(line)}</text>'
        if slot >= self.network.inputs:
            node = self.network.nodes[slot - self.network.inputs]
            facts.append(f"{ACTIVATION_NAMES[node['activation']]}, bias {node['bias']:.3g}")
            if node["time_constant"]:
                facts[-1] += f", time constant {node['time_constant']:.3g} calls"
                shape += f'<circle r="7" fill="none" stroke="{INK}"/>'
        return (
            f'<g class="node {self.key}{slot}" transform="translate({x:.0f} {y:.0f})">'
            f'<title>{escape(": ".join(facts))}</title><circle class="reach" r="9" fill="none"/>{shape}</g>'
        )


def input_names(model: Drawable) -> list[str]:
    names = []
    for each in model.encoding.inputs:
        name, categories = model.encoding.columns[each.column]
        if each.kind == "category" and categories:
            name += f" = {categories[each.category]}"
        names.append(f"{name} is missing" if each.kind == "missing" else name)
    return names


def output_names(model: Drawable) -> list[str]:
    names = model.target.classes or model.target.columns
    return [f"{names[0]}, not {names[1]}"] if len(model.target.classes) == 2 else list(names)
