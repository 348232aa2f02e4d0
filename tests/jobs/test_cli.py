import subprocess
import sys


def test_help_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "jobs", "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "resume" in done.stdout
    assert not imported & {"numpy", "numba", "pyarrow", "pydantic", "ray", "rich", "sklearn"}
