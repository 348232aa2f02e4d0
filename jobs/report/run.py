"""A run's report.html, from its folder alone."""

from collections.abc import Iterable
from datetime import UTC, datetime

from jobs.answer_text import beside_headline
from jobs.report.charts import Chart, Table
from jobs.report.inputs import balance_charts, front_charts, importance_basis, importance_charts
from jobs.report.methods import methods
from jobs.report.operation import operation_charts
from jobs.report.page import Page
from jobs.report.progress import Progress
from jobs.report.result import Result
from jobs.storage.files import read_json
from jobs.storage.folder import RunFolder
from jobs.storage.metrics import read_metrics
from neat_core.errors import InputError
from neat_core.model.drawing import NARROW, draw, input_names, output_names
from neat_core.model.layout import first_output
from neat_core.model.model import Model


def write_report(folder: RunFolder) -> None:
    start, summary = folder.read_start(), folder.read_summary()
    if start is None:
        raise InputError(f"The run in {folder.path} has not read its data yet, so there is nothing to report.")
    job, model, balance = folder.read_job(), folder.champion(), folder.read_balance()
    progress = Progress(read_metrics(folder.metrics))
    limit = summary["ending_settings"]["evolution.target_fitness"] if summary else job.evolution.target_fitness
    target = limit if isinstance(limit, int | float) else None
    sections: dict[str, Iterable[Chart]] = {
        "evolution": progress.curves(target),
        "time": progress.times(summary),
        "balance": balance_charts(balance) if balance else [],
    }
    result = Result(summary, start, bool(job.start_from)) if summary and "data" in start else None
    if summary and result and model:
        sections |= {
            "rivals": result.rivals(),
            "scores": result.breakdown(),
            "folds": result.by_fold(),
            "operation": operation_charts(summary, result.part == "folds"),
            "timeline": result.timeline(read_json(folder.timeline)),
            "importance": importance_charts(summary, model, result.measure),
            "front": front_charts(summary, result.measure),
        }
    page = Page(folder.report)
    charts = {name: page.add(section) for name, section in sections.items()}
    if model:
        page.add_picture("network", _connections(model), draw(model), draw(model, NARROW))
    page.write(
        "table_run.html.jinja" if "data" in start else "objective_run.html.jinja",
        name=folder.path.resolve().name,
        made=datetime.now(UTC).isoformat(timespec="seconds"),
        state="finished" if folder.is_finished else folder.state,
        is_in_study=(folder.path.resolve().parent / "study.lock").is_file(),
        start=start,
        summary=summary,
        result=result,
        target=target,
        remarks=list(beside_headline(result.scores, summary)) if summary and result else [],
        warnings=folder.read_warnings(),
        importance_basis=importance_basis(summary) if summary else "",
        methods=methods(job, start, summary, model, progress.has_novelty) if summary and model else "",
        model=model,
        input_names=input_names(model) if model else [],
        balance=balance,
        tally=progress.tally,
        charts=charts,
        job=folder.job.read_text(encoding="utf-8"),
    )


def _connections(model: Model) -> Table:
    rows = []
    for member, network in enumerate(model.networks, 1):
        hidden = [f"hidden {number + 1}" for number in range(first_output(network) - network.inputs)]
        names = [*input_names(model), *hidden, *output_names(model)]
        for link in network.links:
            source = names[link["source"]] + (", a call ago" if link["delayed"] else "")
            rows.append((member, source, names[link["target"]], link["weight"]))
    return ("member", "from", "to", "weight"), rows
