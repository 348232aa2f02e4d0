"""Reports: single HTML pages with no script and no outside file.

`page`, `charts` and the macros in templates/parts.html.jinja serve any report; `run` makes a run's.
"""
