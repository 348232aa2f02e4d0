import pytest

from jobs.job import load_job, to_yaml, with_overrides
from neat_core.errors import InputError
from tests.tables import write


def job_from(tmp_path, text, *overrides):
    return load_job([str(write(tmp_path / "job.yaml", text))], None, list(overrides))


def test_files_are_relative_to_the_job_file_and_overrides_to_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert job_from(tmp_path / "jobs", "data: {files: p*.csv}").data.files == (f"{tmp_path}/jobs/p*.csv",)
    assert job_from(tmp_path / "jobs", "seed: 1", "data.files=[a.csv]").data.files == (f"{tmp_path}/a.csv",)


def test_values_mean_what_they_say(tmp_path):
    job = job_from(
        tmp_path, "\ufeffseed: 010\ndata: {target: no, ignore: [1.10, 'null']}\ntraining: {rate: 1e-3}\nmodel:"
    )
    assert (job.seed, job.data.target, job.data.ignore, job.training.rate) == (10, "no", ("1.10", "null"), 0.001)


@pytest.mark.parametrize("preset", ["default", "workwear", "shm", "classic"])
@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["data.target=[a+b, 'null', 010, é]", "data.windows.size=5", "data.delimiter=tab", "training.rate=1e-7"],
        ["data.missing=#DIV/0!", "data.rename_labels={yes: 1.0}", "evolution.generations=3", "study.folds=4"],
    ],
)
def test_a_written_job_loads_back_equal(preset, overrides, tmp_path):
    job = load_job(["data [1]/*.csv"], ["label"], [f"preset={preset}", *overrides])
    assert job_from(tmp_path, to_yaml(job)) == job == with_overrides(job, [])


def test_overrides_win_and_generations_switch_patience_off(tmp_path):
    job = job_from(
        tmp_path, "evolution: {population: 9, seconds: 5}", "evolution.generations=3", "evolution.seconds=null"
    )
    evolution = job.evolution
    assert (evolution.population, evolution.generations, evolution.seconds, evolution.patience) == (9, 3, None, None)
    assert with_overrides(job, ["seed=4"]) == job.model_copy(update={"seed": 4})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("evolution: {populaton: 5}", "'evolution.populaton'. The nearest valid one is evolution.population"),
        ("generations: 5", "nearest valid one is evolution.generations"),
        ("data: {windows: {size: 5, strid: 1}}", "nearest valid one is data.windows.stride"),
        ("data: {balance: wieghts}", "data.balance cannot be 'wieghts'.*nearest is 'weights'"),
        ("evolution: {population: 1000000000}", "evolution.population cannot be .* 100000"),
        ("training: {rate: nan}", "training.rate cannot be 'nan'"),
        ("data: 5", "data is a section"),
        ("data.target: x", "nested sections"),
        ("data: {encoding: rot13}", "data.encoding"),
        ("seed: 1\nseed: 2", "line 2: the key 'seed' appears twice"),
        ("seed: [1", "line 1"),
        ("", "should hold settings"),
        ("a: &a [1]\nb: *a", "aliases"),
        pytest.param("[" * 5000, "nested deeper", id="deep"),
        pytest.param("#" * 1_000_001, "larger than the limit", id="large"),
        (b"seed: \xff", "not UTF-8"),
    ],
)
def test_a_bad_job_file_is_refused_with_the_cause(text, expected, tmp_path):
    with pytest.raises(InputError, match=expected):
        job_from(tmp_path, text)


@pytest.mark.parametrize(
    ("sources", "overrides", "expected"),
    [(["a.csv"], ["seed"], "KEY=VALUE"), (["a.yaml", "a.csv"], [], "not both"), (["absent.yaml"], [], "Cannot read")],
)
def test_bad_arguments_are_refused(sources, overrides, expected):
    with pytest.raises(InputError, match=expected):
        load_job(sources, None, overrides)
