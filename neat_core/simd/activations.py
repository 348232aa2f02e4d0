"""Each activation, declared once.

A formula is written in arithmetic and the methods `exp`, `tanh`, `sin`, `maximum`, `minimum` and `if_positive`.
The kernels and each export supply their own kind of `x`, and so get their own form of the same formula.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple


class Activation(NamedTuple):
    value: Callable[[Any], Any]  # y from x
    slope: Callable[[Any, Any], Any]  # dy/dx from x and y


# Checkpoints store positions in this table, so new entries go at the end.
ACTIVATIONS = {
    "identity": Activation(lambda x: x, lambda x, y: 1),
    "relu": Activation(lambda x: x.maximum(0), lambda x, y: y.if_positive(1, 0)),
    "elu": Activation(lambda x: x.if_positive(x, x.minimum(0).exp() - 1), lambda x, y: x.if_positive(1, y + 1)),
    "sigmoid": Activation(lambda x: 1 / ((-x).minimum(40).exp() + 1), lambda x, y: y * (1 - y)),
    "tanh": Activation(lambda x: x.tanh(), lambda x, y: 1 - y * y),
    "gaussian": Activation(lambda x: (-(x * x)).exp(), lambda x, y: x * y * -2),
    "clamped": Activation(lambda x: x.maximum(-1).minimum(1), lambda x, y: (1 - abs(x)).if_positive(1, 0)),
    "step": Activation(lambda x: x.if_positive(1, 0), lambda x, y: 0),
    "sine": Activation(lambda x: x.sin(), lambda x, y: (x + math.pi / 2).sin()),
    "abs": Activation(lambda x: abs(x), lambda x, y: x.if_positive(1, -1)),
}
ACTIVATION_NAMES = tuple(ACTIVATIONS)
IDENTITY = ACTIVATION_NAMES.index("identity")
