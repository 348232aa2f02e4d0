"""Reports: HTML pages with no script and no outside resource, and beside them each chart as SVG and CSV.

`charts` says what a chart holds, `plots` draws it, and `page` writes it all. `run` makes a run's report.
"""
