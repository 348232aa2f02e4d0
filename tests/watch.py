import pandas as pd

from tests.forked import WATCH


def read_watch():
    """examples/watch-small as X, y and groups."""
    table = pd.concat(pd.read_csv(path).assign(subject=path.stem) for path in sorted(WATCH.glob("*.csv")))
    return table.drop(columns=["label", "subject"]), table["label"], table["subject"]
