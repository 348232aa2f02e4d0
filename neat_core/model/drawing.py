"""A model's networks as SVG: inputs on the left, outputs on the right, and hidden nodes between them by depth.

A link's width and opacity follow its weight, so a dense network shows its strong paths against a faint rest.
Pointing at a node leaves only its own links. That takes CSS alone, since notebooks run no scripts in an output.
"""

import hashlib
from collections import defaultdict
from html import escape
from typing import Protocol

import numpy as np

from neat_core.data.dataset import Target
from neat_core.data.encoding import Encoding
from neat_core.genome.arrays import Genome
from neat_core.genome.depths import depths
from neat_core.simd.activations import ACTIVATION_NAMES

# Past these limits the strongest parts are drawn, and the caption says so.
MAX_MEMBERS, MAX_LINKS, MAX_ENDS, MAX_HIDDEN = 3, 1500, 60, 300
MAX_LETTERS = 26
WIDTH, ROW, LETTER = 980, 18, 7  # pixels

_STYLE = """
.ID{font:12px system-ui,sans-serif;background:#fff}.ID text{fill:#1c2430}.ID .caption{fill:#5b6675}
.ID path{fill:none;stroke:#1f66b3;pointer-events:none}.ID path.minus{stroke:#d9662b}
.ID circle{fill:#1c2430;stroke:#1c2430}.ID .inner circle{fill:#fff}.ID .node:hover{font-weight:700}
.ID .node circle.reach{fill:transparent;stroke:none}:where(.ID:has(.node:hover)) path{opacity:.03}
"""


class Drawable(Protocol):
    """What it takes of a `Model`, which draws itself in notebooks."""

    @property
    def target(self) -> Target: ...

    @property
    def encoding(self) -> Encoding: ...

    @property
    def networks(self) -> tuple[Genome, ...]: ...

    def to_json(self) -> str: ...


def draw(model: Drawable) -> str:
    scope = "n" + hashlib.sha256(model.to_json().encode()).hexdigest()[:8]  # an SVG's styles apply to its whole page
    inputs = _input_names(model)
    outputs = _output_names(model)
    parts = []
    rules = [_STYLE]
    top = 0.0
    for number, network in enumerate(model.networks[:MAX_MEMBERS], 1):
        panel = _Panel(network, inputs, outputs, key=f"m{number}s")
        member = f"Member {number} of {len(model.networks)}. " if len(model.networks) > 1 else ""
        parts.append(f'<g transform="translate(0 {top:.0f})">{panel.svg(member)}</g>')
        rules += panel.hover_rules()
        top += panel.height + ROW
    style = "".join(rules).replace("ID", scope)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{scope}" viewBox="0 0 {WIDTH} {top:.0f}" width="{WIDTH}" '
        f'style="max-width:100%;height:auto" role="img" aria-label="The network"><style>{style}</style>'
        f"{''.join(parts)}</svg>"
    )


class _Panel:
    """One network."""

    def __init__(self, network: Genome, inputs: list[str], outputs: list[str], key: str) -> None:
        self.network, self.key = network, key
        self.first_output = network.inputs + len(network.nodes) - network.outputs
        self.names = dict(enumerate(inputs)) | dict(enumerate(outputs, self.first_output))
        self.links = self._strongest_links()
        self.columns = self._columns()
        self.height = 2 * ROW + ROW * max(10, *map(len, self.columns), min(12 + len(self.links) // 14, 36))
        self.places = self._places()

    def svg(self, caption: str) -> str:
        total = len(self.network.links)
        hidden = self.first_output - self.network.inputs
        caption += f"Connections: {total:,}"
        if len(self.links) < total:
            caption += f", of which the {len(self.links):,} strongest are drawn"
        return (
            f'<text class="caption" y="14">{caption}. Hidden nodes: {hidden:,}. '
            '<tspan fill="#1f66b3">Blue</tspan> weights are positive, <tspan fill="#d9662b">orange</tspan> negative.'
            f"</text>{''.join(self._paths())}{''.join(map(self._node, self.places))}"
        )

    def hover_rules(self) -> list[str]:
        return [f".ID:has(.node.{self.key}{slot}:hover) path.{self.key}{slot}{{opacity:.9}}" for slot in self.places]

    def _strongest_links(self) -> np.ndarray:
        """Weakest first, which is the order to paint them in."""
        links, inputs = self.network.links, self.network.inputs
        slots = inputs + len(self.network.nodes)
        sizes = np.abs(links["weight"])
        strength = np.bincount(links["source"], sizes, slots) + np.bincount(links["target"], sizes, slots)
        kept = np.zeros(slots, bool)
        groups = (0, inputs, MAX_ENDS), (inputs, self.first_output, MAX_HIDDEN), (self.first_output, slots, MAX_ENDS)
        for first, end, most in groups:
            kept[first + np.argsort(-strength[first:end], kind="stable")[:most]] = True
        links = links[kept[links["source"]] & kept[links["target"]]]
        return links[np.argsort(np.abs(links["weight"]), kind="stable")[-MAX_LINKS:]]

    def _columns(self) -> list[list[int]]:
        drawn = set(self.links["source"].tolist()) | set(self.links["target"].tolist())
        if self.network.outputs <= MAX_ENDS:
            drawn |= {self.first_output + output for output in range(self.network.outputs)}
        depth = depths(self.network)
        by_depth = defaultdict(list)
        for slot in sorted(drawn):
            by_depth[depth[slot] if slot < self.first_output else np.inf].append(slot)
        inputs, outputs = by_depth.pop(0, []), by_depth.pop(np.inf, [])
        hidden = []
        for _, slots in sorted(by_depth.items()):
            parts = -(-len(slots) // 36)  # a tall layer is folded, to keep the picture on one screen
            hidden += [slots[part::parts] for part in range(parts)]
        return [inputs, *hidden, outputs]

    def _places(self) -> dict[int, tuple[float, float]]:
        """Hidden nodes settle near the weighted middle of their neighbours, which shortens the strong links."""
        sources = self.links["source"]
        targets = self.links["target"]
        sizes = np.abs(self.links["weight"]) + 1e-9
        ends = np.r_[sources, targets]
        others = np.r_[targets, sources]
        pull = np.r_[sizes, sizes] ** 2
        y = np.zeros(self.network.inputs + len(self.network.nodes))
        for column in self.columns:
            y[column] = (np.arange(len(column)) + 0.5) / max(len(column), 1)
        hidden = [slot for column in self.columns[1:-1] for slot in column]
        for _ in range(8):
            middle = np.bincount(ends, y[others] * pull, len(y))[hidden] / np.bincount(ends, pull, len(y))[hidden]
            y[hidden] = (middle.argsort().argsort() + 0.5) / max(len(hidden), 1)  # ranks keep them from bunching
        for column in self.columns[1:-1]:
            y[column] = _spread(y[column], gap=14 / (self.height - 2 * ROW))
        left, right = (
            16 + LETTER * max((len(_short(self.names[slot])) for slot in column), default=0)
            for column in (self.columns[0], self.columns[-1])
        )
        xs = np.linspace(left, WIDTH - right, len(self.columns))
        return {
            slot: (x, 2 * ROW + y[slot] * (self.height - 2 * ROW))
            for x, column in zip(xs.tolist(), self.columns, strict=True)
            for slot in column
        }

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
            paths.append(
                f'<path class="{self.key}{source} {self.key}{target}{" minus" if link["weight"] < 0 else ""}" '
                f'd="M{x0:.0f} {y0:.0f}C{start:.0f} {y0:.0f} {end:.0f} {y1:.0f} {x1:.0f} {y1:.0f}" '
                f'stroke-width="{0.6 + 1.9 * share:.1f}" opacity="{floor + (0.85 - floor) * share:.2f}"/>'
            )
        return paths

    def _node(self, slot: int) -> str:
        x, y = self.places[slot]
        name = self.names.get(slot)
        facts = [] if name is None else [_short(name, 200)]
        label = ""
        if slot >= self.network.inputs:
            node = self.network.nodes[slot - self.network.inputs]
            facts.append(f"{ACTIVATION_NAMES[node['activation']]}, bias {node['bias']:.3g}")
        if name is not None:
            side = 'x="-9" text-anchor="end"' if slot < self.network.inputs else 'x="9"'
            label = f'<text {side} y="4">{escape(_short(name))}</text>'
        return (
            f'<g class="node {self.key}{slot}{" inner" if name is None else ""}" '
            f'transform="translate({x:.0f} {y:.0f})"><title>{escape(": ".join(facts))}</title>'
            f'<circle class="reach" r="9"/><circle r="4"/>{label}</g>'
        )


def _spread(y: np.ndarray, gap: float) -> np.ndarray:
    """Move heights between 0 and 1 apart until they are `gap` from each other, keeping their order."""
    steps = y.argsort().argsort() * gap
    floors = np.maximum.accumulate((y - steps)[y.argsort()])[y.argsort().argsort()]
    return np.minimum(floors, 1 - gap * len(y)) + steps


def _input_names(model: Drawable) -> list[str]:
    names = []
    for each in model.encoding.inputs:
        name, categories = model.encoding.columns[each.column]
        if each.kind == "category" and categories:
            name += f" = {categories[each.category]}"
        names.append(f"{name} is missing" if each.kind == "missing" else name)
    return names


def _output_names(model: Drawable) -> list[str]:
    names = model.target.classes or model.target.columns
    return [f"{names[0]}, not {names[1]}"] if len(model.target.classes) == 2 else list(names)


def _short(name: str, most: int = MAX_LETTERS) -> str:
    """XML cannot hold control characters. Long names tend to differ at their ends, so the middle goes."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
