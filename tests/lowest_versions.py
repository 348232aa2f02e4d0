"""Prints constraints.txt, with the lowest version that pyproject.toml allows for each package that users get."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for group in project["optional-dependencies"].values() for each in group if ">=" in each]
    versions = dict(line.lower().split("==") for line in (ROOT / "constraints.txt").read_text().split())
    for requirement in project["dependencies"] + extras:
        name, lowest = re.match(r"([\w-]+).*?>=([\d.]+)", requirement).groups()
        versions[name] = lowest
    print(*map("==".join, versions.items()), sep="\n")
