import re
import tomllib

from tests.ray_helpers import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_tests_run_on_the_lowest_versions_that_users_may_have():
    pinned = dict(line.lower().split("==") for line in (ROOT / "constraints.txt").read_text().split())
    extras = [each for group in PROJECT["optional-dependencies"].values() for each in group if ">=" in each]
    lowest = dict(re.match(r"([\w-]+).*?>=([\d.]+)", each).groups() for each in PROJECT["dependencies"] + extras)
    assert lowest == {name: pinned[name] for name in lowest}


def test_one_python_is_named_everywhere():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"] == f">={version}"
    assert f"FROM python:{version}-" in (ROOT / "deploy/Dockerfile").read_text()
