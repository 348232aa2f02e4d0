"""The result of a run on data: its score, what that is worth, and the charts of its scores."""

from collections.abc import Iterator

from jobs.report.charts import Bar, Bars, Chart, Column, Matrix, Timeline, bars
from jobs.report.classes import class_charts
from jobs.report.page import score_name
from jobs.report.verdict import verdict
from jobs.storage.records import Start, Summary
from jobs.text import words
from neat_core.evaluation.excerpt import Excerpt
from neat_core.evaluation.scores import Scores, main_key, main_score
from neat_core.names import counted

MOST_SUBJECTS = 30  # beyond this, only those that were scored are shown


class Result:
    def __init__(self, summary: Summary, start: Start, is_adapted: bool) -> None:
        self._summary, self._start = summary, start
        self.is_adapted = is_adapted
        self.part = summary["scored_on"]
        self.scores = summary["scores"][self.part]
        self.score = main_score(self.scores)
        self.measure = score_name(main_key(self.scores))
        self.interval = summary["interval"]
        subjects = list(self.scores.get("by_subject", {}))
        if self.part == "folds":
            is_held_out = sum(len(fold["subjects"]) for fold in summary["folds"]) == len(subjects)
        else:
            is_held_out = set(subjects).isdisjoint(summary["scores"]["train"].get("by_subject", {}))
        self.held_out_subjects = subjects if is_held_out else []
        self._whose = "the method" if self.part == "folds" else "this model"

    @property
    def basis(self) -> str:
        """What the score was taken on."""
        rows = self.scores["rows"]
        if self.part == "folds" and self.held_out_subjects:
            subjects = counted(len(self.held_out_subjects), "subject")
            return f"{subjects} ({counted(rows, 'row')}), each scored by a population that never met it"
        if self.part == "folds":
            return f"{counted(rows, 'row')}, each scored by a population that never met it"
        if not self.held_out_subjects:
            return counted(rows, f"{self.part} row")
        kind = "unseen" if self.part == "test" and not self.is_adapted else self.part
        return f"{counted(len(self.held_out_subjects), f'{kind} subject')} ({counted(rows, 'row')})"

    def verdicts(self) -> Iterator[str]:
        leads = self._summary.get("differences", {})
        for name, scores in self._summary["baselines"].items():
            if lead := leads.get(name):
                yield verdict(self._whose, words(name), lead["mean"], (lead["low"], lead["high"]))
            elif self.score is not None and (theirs := main_score(scores)) is not None:
                yield verdict(self._whose, words(name), self.score - theirs, None)

    def rivals(self) -> list[Chart]:
        if self.score is None:
            return []
        summary, interval = self._summary, self.interval
        others = {words(name): main_score(found) for name, found in summary["baselines"].items()}
        if "start_from" in summary:
            others = {"before adapting": main_score(summary["start_from"]["scores"])} | others
        recalls = self.scores.get("recall_by_class")
        others |= {"chance": 1 / len(recalls)} if recalls else {"the mean of these rows": 0}
        own = Bar(self._whose, self.score, interval=(interval["low"], interval["high"]) if interval else None)
        caption = ""
        if any(found["rows"] != self.scores["rows"] for found in summary["baselines"].values()):
            caption = "The baselines were scored on a sample of these rows."
        elif failure := summary["baselines_failure"]:
            caption = f"The baselines failed: {failure}"
        title = "Beside the baselines and chance" if summary["baselines"] else "Beside chance"
        return [Chart("baselines", title, Bars([own, *bars(others, muted=True)], "model", self.measure, 1), caption)]

    def breakdown(self) -> Iterator[Chart]:
        scores, classes = self.scores, self._start["data"]["target"]["classes"]
        if "confusion" in scores:
            yield from class_charts(Matrix.of([scores], classes))
        elif by_target := bars(scores["r2_by_target"]):
            yield Chart("targets", "R² by target", Bars(by_target, "target", "R²", 1))
        yield from self._by_subject()

    def timeline(self, excerpt: Excerpt | None) -> list[Chart]:
        if excerpt is None:
            return []
        whose = f" of {excerpt['subject']}" if excerpt["subject"] else ""
        caption = "Recordings that follow one another lie end to end, and each answer stands at its window's middle."
        if isinstance(excerpt["truth"][0], str):
            caption = f"It is the stretch with the most changes of label. {caption}"
        if len(self.held_out_subjects) > 2:
            caption = f"This subject's error is the median one. {caption}"
        caption += " The lanes show the channels that matter most."
        return [Chart("timeline", f"A held-out recording{whose}", Timeline(excerpt), caption)]

    def _by_subject(self) -> Iterator[Chart]:
        parts = self._summary["scores"]
        rows = bars(_of_subjects(self.scores))
        caption = ""
        others = [part for part in reversed(parts) if part != self.part and (part == "folds" or "folds" not in parts)]
        if self.held_out_subjects and others and len(self._start["data"]["subjects"]) <= MOST_SUBJECTS:
            rows = bars(_of_subjects(self.scores), self.part)
            rows += [row for part in others for row in bars(_of_subjects(parts[part]), part, muted=True)]
            caption = "Grey subjects trained or chose the model, so their scores flatter it."
            if "folds" in parts:
                caption = "Grey subjects were scored by their fold's population, and not by this model."
        if rows:
            title = f"{self.measure.capitalize()} by subject"
            yield Chart("subjects", title, Bars(rows, "subject", self.measure, 1), caption)

    def by_fold(self) -> Iterator[Chart]:
        rows = [
            Bar(f"fold {number}", fold["score"], more=(fold["connections"], fold["generations"]))
            for number, fold in enumerate(self._summary.get("folds", ()), 1)
            if fold["score"] is not None
        ]
        if rows:
            columns = Column("connections", "{:,}"), Column("generations", "{:,}")
            content = Bars(rows, "fold", "score", 1, more=columns)
            caption = "Each population's own network, on the rows that it never met."
            yield Chart("folds", f"{self.measure.capitalize()} by fold", content, caption)


def _of_subjects(scores: Scores) -> dict[str, float | None]:
    return {name: main_score(own) for name, own in scores.get("by_subject", {}).items()}
