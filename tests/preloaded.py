"""What the fork server of tests/forked.py loads once, instead of every command."""

import matplotlib.backends.backend_svg
import matplotlib.figure  # noqa: F401
import pandas  # noqa: F401  (pyarrow imports it on first use)

import jobs.cli
import jobs.studies.launch  # noqa: F401
from neat_core.supervised.warm_up import warm_up

warm_up()
