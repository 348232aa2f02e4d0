"""Leave-one-subject-out with three seeds: killed halfway, resumed, compared with an undisturbed study, and tabulated.

Usage: python -m benchmarks.subjects DATA [--out FOLDER] [--set KEY=VALUE]...

DATA holds a file for each subject, in any subfolders. The Markdown goes to stdout.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.running import argument_parser, command, output_of, print_table, seconds_of
from jobs.studies.findings import find
from jobs.studies.folder import StudyFolder
from jobs.studies.printout import comparison
from jobs.studies.results import read_results


def finished_runs(study: StudyFolder) -> dict[str, int]:
    return {path.parent.name: path.stat().st_mtime_ns for path in study.path.glob("*/summary.json")}


def outcome(study: StudyFolder) -> list[bytes]:
    return [study.results.read_bytes(), *(study.run(run).model.read_bytes() for run in study.read_runs())]


def kill_halfway(arguments: list[str], study: StudyFolder, runs: int) -> None:
    driver = subprocess.Popen(arguments, stdout=sys.stderr)
    while 2 * len(finished_runs(study)) < runs:
        if driver.poll() is not None:
            sys.exit("The study ended before it was half done.")
        time.sleep(0.05)
    driver.kill()
    driver.wait()


def compare(out: Path, arguments: list[str]) -> None:
    whole, killed = StudyFolder(out / "undisturbed"), StudyFolder(out / "killed")
    if whole.path.exists() or killed.path.exists():
        sys.exit(f"{out} holds an earlier measurement.")
    first, second = (command(*arguments, "--out", study.path) for study in (whole, killed))
    seconds = seconds_of(output_of, first)
    runs = len(whole.read_runs())

    kill_halfway(second, killed, runs)
    before = finished_runs(killed)
    output_of(second)
    if len(before) == runs:
        sys.exit("The kill came after the last run.")
    if not before.items() <= finished_runs(killed).items():
        sys.exit("Resuming repeated a finished run.")
    if outcome(killed) != outcome(whole):
        sys.exit("The resumed study's results differ from the undisturbed one's.")

    [finding] = find(read_results(whole))
    header, *rows = comparison(finding)
    print_table(header, rows)
    print()
    contenders = [*finding.settings, *finding.baselines]
    rows = [[unit, *(f"{each.by_unit[unit]:.3f}" for each in contenders)] for unit in finding.leader.by_unit]
    print_table(["held out", *(each.name for each in contenders)], rows)
    print(
        f"\nThe {runs} runs took {seconds:.0f} s. A second study, killed after {len(before)} runs and resumed, "
        "gave the same results.csv and the same models, byte for byte."
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, help="keep the two studies here")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    settings = [f"--set={setting}" for setting in ("study.folds=subjects", "study.repeats=3", *options.set)]
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.out or Path(scratch), ["study", str(options.data / "**/*.csv"), "--target=label", *settings])


if __name__ == "__main__":
    main()
