import pytest

from jobs.job import load_job
from jobs.yahni import parse_properties
from neat_core.errors import InputError
from tests.tables import write

EXPERIMENT = """
# Postures
run.name=postures
random.seed=7
num.runs=3
num.generations=20
popul.size = 30
performance.target=0.99
performance.target.type=higher
add.neuron.mutation.rate=0.2
add.connection.mutation.rate=0.4
weight.min=-20
weight.max=20.0
initial.topology.fully.connected=true
initial.topology.num.hidden.neurons=4
initial.topology.activation=random
initial.topology.activation.random.allowed=linear, clamped-linear,tanh
recurrent=disallowed
stimulus.size=2
response.size=2
training.file=p1.csv, \\
    p2.csv
training.inputColumns=back+x,back+y
training.outputColumns=bent,upright
training.evalSplit=0.25
training.backpropagation.enabled=true
training.backpropagation.learningrate=0.05
training.backpropagation.finalrun=false
owas-classifier-neat-lins.target.mae=true
"""


def job_with(tmp_path, *lines):
    return load_job([str(write(tmp_path / "posture.properties", EXPERIMENT + "\n".join(lines)))], None, [])


def test_an_experiment_is_the_job_written_by_hand(tmp_path, capsys):
    by_hand = """
    preset: workwear
    seed: 7
    data: {files: [p1.csv, p2.csv], features: [back+x, back+y], target: [bent, upright], test_share: 0.25}
    evolution: {generations: 20, population: 30, target_fitness: 0.99, fitness: absolute_error}
    mutation: {add_node: 0.2, add_connection: 0.4}
    network: {weight_limit: 20, activations: [identity, clamped, tanh]}
    start: {hidden: 4, density: 1}
    training: {rate: 0.05}
    study: {repeats: 3}
    """
    assert job_with(tmp_path) == load_job([str(write(tmp_path / "job.yaml", by_hand))], None, [])
    assert capsys.readouterr().err.count("no effect: run.name, performance.target.type.") == 1


def test_fitness_is_accuracy_unless_the_error_is_asked_for(tmp_path):
    assert job_with(tmp_path, "owas-classifier-neat-lins.target.mae=false").evolution.fitness == "accuracy"


def test_backpropagation_can_be_final_only_or_off(tmp_path):
    final = job_with(tmp_path, "training.backpropagation.finalrun=true").training
    off = job_with(tmp_path, "training.backpropagation.enabled=false").training
    assert (final.steps, final.final_steps > 0, off.steps, off.final_steps) == (0, True, 0, 0)


def test_the_papers_spellings_are_understood(tmp_path):
    job = job_with(tmp_path, "fullyConnected=false", "training.backpropagation.learningRate=0.5")
    assert (job.start.density, job.training.rate) == (0.25, 0.5)


@pytest.mark.parametrize(
    "line",
    [
        "recurrent=best_guess",
        "recurrent=sometimes",
        "stimulus.size=3",
        "response.size=1",
        "popul.size=many",
        "weight.min=-1",
        "initial.topology.activation=multiply",
        "training.backpropagation.enabled=maybe",
    ],
)
def test_a_key_that_cannot_be_honoured_is_refused_by_name(line, tmp_path):
    with pytest.raises(InputError, match=f"posture.properties: {line.partition('=')[0]}"):
        job_with(tmp_path, line)


@pytest.mark.parametrize(("policy", "recurrent"), [("best_guess", True), ("LAZY", True), ("disallowed", False)])
def test_an_experiment_with_a_fitness_function_may_be_recurrent(policy, recurrent, tmp_path):
    text = f"objective.function=goal:fitness\nstimulus.size=3\nresponse.size=1\nrecurrent={policy}"
    job = load_job([str(write(tmp_path / "poles.properties", text))], None, [])
    assert (job.network.recurrent, job.objective.inputs, job.objective.folder) == (recurrent, 3, str(tmp_path))


def test_properties_follow_javas_syntax():
    text = "! note \\\na : 1\r\nb 2 \rc=x\\\n  y\nd=caf\\u00e9\\\\\ne\\=f=C\\:/data\nempty=\n"
    assert parse_properties(text) == {"a": "1", "b": "2", "c": "xy", "d": "café\\", "e=f": "C:/data"}
