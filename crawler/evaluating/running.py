"""One run of `linkscent evaluate`: where its work is done, and its progress bar."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from joblib import parallel_config
from rich.console import Console
from rich.progress import Progress as ProgressBar

from classify.evaluation import Dataset, evaluate
from classify.evaluation.grid import Progress
from classify.names import Method
from crawler.errors import UserError
from crawler.evaluating.loading import load
from crawler.evaluating.models import describe
from crawler.evaluating.plans import Outcome, Plan
from crawler.evaluating.source import Reading
from crawler.reading.document import tidy


def note(message: str) -> None:
    print(f"linkscent: {tidy(message)}", file=sys.stderr)


@dataclass(frozen=True)
class Run:
    plan: Plan
    reading: Reading
    folds: int = 10
    seed: int | None = None
    jobs: int | None = None
    cluster: str | None = None
    show: bool = False

    def on(self, paths: Sequence[Path]) -> list[Outcome]:
        """By path, and then best first. Every file is read before any work starts, so a bad one stops it early."""
        grids: dict[tuple[str | None, tuple[Method, ...]], list[Dataset]] = defaultdict(list)
        for path in paths:
            source = load(path, self.reading)
            if self.plan.features and not source.is_text:
                raise UserError(f"--features chooses what to read from documents, but {path} is a table")
            for features, methods in (self.plan.for_text() if source.is_text else self.plan.for_table()).items():
                grids[features, tuple(methods)].append(source.dataset(features, named=self.show))
        outcomes: list[Outcome] = []
        try:
            with self._workers() as n_jobs, _progress_bar() as progress:
                for (features, shared), datasets in grids.items():
                    outcomes += self._on_datasets(datasets, shared, features, n_jobs, progress)
        except ValueError as error:  # how the libraries refuse data
            raise UserError(tidy(str(error))) from None
        order = {str(path): number for number, path in enumerate(paths)}
        return sorted(outcomes, key=lambda outcome: (order[outcome.result.dataset], -outcome.result.scores.accuracy))

    def _on_datasets(
        self,
        datasets: Sequence[Dataset],
        methods: Sequence[Method],
        features: str | None,
        n_jobs: int | None,
        progress: Progress,
    ) -> Iterator[Outcome]:
        seed, by_name = self.seed or 0, {dataset.name: dataset for dataset in datasets}
        for result in evaluate(datasets, methods, self.folds, seed, n_jobs, progress):
            yield Outcome(result, features, describe(by_name[result.dataset], result.method, seed) if self.show else "")

    @contextmanager
    def _workers(self) -> Iterator[int | None]:
        """joblib's `n_jobs`, within its choice of backend."""
        if self.cluster is None:
            yield self.jobs
            return
        from crawler.cluster.client import connect

        with connect(self.cluster) as client, parallel_config(backend="dask", client=client):
            yield -1


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    with ProgressBar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Cross-validating", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
