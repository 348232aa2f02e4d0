"""The examples in README.md and docs/ are run: the first by `make test`, and the others, which take minutes, by
`make test-system`.

A page's blocks run in order, in a new folder that holds only examples/. Its `python` blocks share their variables,
and each of its `sh` blocks is a bash script. Words after the language, which readers do not see, change that:

    ```sh untested           not run: it needs a cluster or the network, takes long, or is only a pattern
    ```yaml file=job.yaml    not run, but saved under that name for the blocks that follow

To stay quick, the commands that evolve run without Ray and baselines, for a fraction of a second,
and features evolve for one round.
`slurm` only prints its script, and examples that install things or use a cluster fail.
"""

import os
import re
import shutil
import subprocess
import sysconfig
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
SHELLS = "sh", "bash", "shell"
PRELUDE = """
for program in make pip git sudo ssh ray sbatch srun docker kubectl; do
    eval "$program() { echo $program reaches outside the test: mark its block untested >&2; exit 1; }"
done
neat-cluster() {
    if [[ $1 == slurm ]]; then set -- "$@" --dry-run; fi
    case $1 in train | resume | study)
        set -- "$@" --set cluster.address=inline --set baselines=false --set evolution.seconds=0.1
    esac
    case $1 in train | study) set -- "$@" --set features.rounds=1; esac
    command neat-cluster "$@"
}
"""


class Block(NamedTuple):
    line: int
    language: str
    marks: list[str]
    code: str

    @property
    def file(self):
        return next((mark.removeprefix("file=") for mark in self.marks if mark.startswith("file=")), None)

    @property
    def runs(self):
        return self.language in ("python", *SHELLS) and "untested" not in self.marks and not self.file


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(text.count("\n", 0, found.start()) + 1, found[1], found[2].split(), textwrap.dedent(found[3]))
        for found in re.finditer(r"^ *```(\w*)([^\n]*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
    ]


def run_examples(page):
    variables = {"__name__": "__main__"}
    environment = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    for block in blocks_of(page):
        if block.file:
            Path(block.file).write_text(block.code, encoding="utf-8")
        elif block.runs and block.language == "python":
            assert not re.search(r"\bray\.init|RayEvaluator\(", block.code), f"{page}:{block.line} needs `untested`."
            exec(compile("\n" * block.line + block.code, page, "exec"), variables)  # tracebacks then show the page
        elif block.runs:
            done = subprocess.run(["bash", "-ec", PRELUDE + block.code], env=environment, stdin=subprocess.DEVNULL)
            assert done.returncode == 0, f"{page}:{block.line} failed. Fix it, or mark it as {__file__} explains."


@pytest.fixture
def new_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if any(b.runs for b in blocks_of(page))]


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=() if page.parent == ROOT else pytest.mark.system, id=page.name) for page in PAGES],
)
def test_the_examples_of_a_page_run(page, new_folder):
    run_examples(page)


def test_a_broken_example_fails_unless_it_is_marked(new_folder):
    page = new_folder / "page.md"
    page.write_text("```text file=a\nhello\n```\n```sh untested\nfalse\n```\n```sh\ngrep hello a\n```\n")
    run_examples(page)
    broken_blocks = {"sh\nfalse\ntrue": AssertionError, "sh\nmake -v": AssertionError, "python\n1/0": ZeroDivisionError}
    for broken, error in broken_blocks.items():
        page.write_text(f"```{broken}\n```\n")
        with pytest.raises(error):
            run_examples(page)
