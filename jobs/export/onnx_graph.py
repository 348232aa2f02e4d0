"""Building an ONNX graph, an operator or a formula at a time."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from jobs.export.formulas import Call, Term

_OPERATORS = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "negative": "Neg", "equal": "Equal",
    "greater": "Greater", "absolute": "Abs", "sqrt": "Sqrt", "exp": "Exp", "tanh": "Tanh", "sin": "Sin",
    "isnan": "IsNaN", "float32": "Cast", "where": "Where", "maximum": "Max", "minimum": "Min", "log": "Log",
}  # fmt: skip

Places = dict[int, tuple[str, int]]  # for each slot, the tensor and the column in it


class Graph:
    """A tensor is known by its name. Its second axis is its columns."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix  # names in the body of a loop must differ from those around it
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{self.prefix}{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, values: Any, kind: type = np.float32) -> str:
        self.constants.append(
            numpy_helper.from_array(np.array(values, kind), f"{self.prefix}constant_{len(self.constants)}")
        )
        return self.constants[-1].name

    def output(self, name: str, tensor: str, kind: type, shape: Sequence[str | int]) -> Any:
        self.nodes.append(helper.make_node("Identity", [tensor], [name], name))
        return helper.make_tensor_value_info(name, element_type(kind), shape)

    def cast(self, tensor: str, kind: type) -> str:
        return self.add("Cast", tensor, to=element_type(kind))

    def columns(self, tensor: str, positions: Sequence[int] | Sequence[Sequence[int]]) -> str:
        return self.add("Gather", tensor, self.constant(positions, np.int64), axis=1)

    def gather(self, places: Sequence[tuple[str, int]]) -> str:
        """Columns of several tensors, side by side in the given order."""
        runs = [(tensor, [column for _, column in run]) for tensor, run in groupby(places, itemgetter(0))]
        return self.add("Concat", *(self.columns(*run) for run in runs), axis=1)

    def apply(self, formula: Term, variables: Mapping[str, str]) -> str:
        return self.apply_all([formula], variables)[0]

    def apply_all(self, formulas: Sequence[Term], variables: Mapping[str, str]) -> list[str]:
        known: dict[Term, str] = dict(variables.items())

        def tensor(term: Term) -> str:
            if term not in known and isinstance(term, Call):
                attributes = {"to": TensorProto.FLOAT} if term.operation == "float32" else {}
                known[term] = self.add(_OPERATORS[term.operation], *map(tensor, term.operands), **attributes)
            return known.get(term) or self.constant(term)

        return list(map(tensor, formulas))

    def scan(self, series: str, states: int, step: Callable[..., list[str]]) -> list[str]:
        """The history of some states along the first axis. They start at 0, shaped as one item of the series.

        `step(body, item, *states)` gives the next states.
        """
        name = f"{self.prefix}scan_{len(self.nodes)}"
        body = Graph(f"{name}_")
        item, before = f"{name}_item", [f"{name}_state_{index}" for index in range(states)]
        after = step(body, item, *before)
        copies = [body.add("Identity", state) for state in after]
        inputs = [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in [*before, item]]
        outputs = [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in after + copies]
        loop = helper.make_graph(body.nodes, name, inputs, outputs, body.constants)
        zeros = self.add("ConstantOfShape", self.add("Shape", series, start=1))
        results = [f"{name}_result_{index}" for index in range(2 * states)]
        self.nodes.append(
            helper.make_node("Scan", [*[zeros] * states, series], results, name, body=loop, num_scan_inputs=1)
        )
        return results[states:]


def element_type(kind: type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(kind))
