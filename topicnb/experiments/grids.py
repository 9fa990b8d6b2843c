"""The runs behind each table, and the loop that performs the missing ones."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from topicnb.experiments.runs import Run, perform
from topicnb.experiments.store import store

GLOVE = {"embeddings": "glove-100"}
# From random weights, training needs longer and a gentler reconstruction.
BARE = {
    "n_warmup": 0,
    "coherence": 0,
    "reconstruction": 0.03,
    "n_iterations": 1000,
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "default": {},
    "no coherence term": {"coherence": 0},
    "no word dropout": {"word_dropout": 0},
    "no reconstruction": {"reconstruction": 0},
    "no critic": {"clip": 0},
    "random start": {"n_warmup": 0},
    "the start alone": {"n_iterations": 1},
    "critic alone": BARE | {"reconstruction": 0},
    "reconstruction alone": BARE | {"clip": 0},
    "reconstruction and critic": BARE,
}
SIMPLE_AND_OURS = ("LDA", "NMF", "BATPlus")


def _seeds(n: int, model: str, corpus: str, **more: Any) -> list[Run]:
    return [Run(model, corpus, seed, **more) for seed in range(n)]


def _clustering() -> Iterable[Run]:
    """Table 4 of the BAT paper, with NMF and BATPlus added."""
    name = "20newsgroups"
    yield from _seeds(3, "GaussianBAT", name, settings=GLOVE)
    yield from _seeds(3, "BAT", name)
    for model in SIMPLE_AND_OURS:
        yield from _seeds(3 if model == "LDA" else 5, model, name)
    cheap = GLOVE | {"rank": 10}
    yield from _seeds(
        3, "GaussianBAT", name, variant="rank 10", settings=cheap
    )
    yield from _seeds(3, "BATPlus", name, variant="with GloVe", settings=GLOVE)


def _corpora() -> Iterable[Run]:
    """BATPlus against the simple baselines, on corpora of many sizes."""
    sizes = [("sotu", None), ("nyt", None), ("imdb", None)]
    for corpus, size in [*sizes, ("nyt", 300), ("questions", 100_000)]:
        for model in SIMPLE_AND_OURS:
            yield from _seeds(3, model, corpus, n_documents=size)


def _ablation() -> Iterable[Run]:
    """BATPlus with parts taken away, scored on validation documents."""
    for corpus, n_variants in [("20newsgroups", None), ("imdb", 2)]:
        for variant, settings in list(ABLATIONS.items())[:n_variants]:
            yield from _seeds(
                3, "BATPlus", corpus,
                variant=variant, settings=settings, scored_on="validation",
            )  # fmt: skip


GRIDS = {"clustering": _clustering, "corpora": _corpora, "ablation": _ablation}


def select(name: str, **wanted: Collection[object] | None) -> list[Run]:
    """Return a grid's runs, narrowed to the wanted values of any field."""
    runs = list(GRIDS[name]())
    for field, values in wanted.items():
        present = {getattr(run, field) for run in runs}
        if absent := set(values or ()) - present:
            raise ValueError(
                f"No such run of {name} has {field} {sorted(map(str, absent))}"
                f"; choose from {sorted(present)}."
            )
        runs = [r for r in runs if not values or getattr(r, field) in values]
    return runs


def reproduce(runs: list[Run], folder: Path, n_jobs: int = -1) -> int:
    """Perform the runs not yet in `folder`, and return their number."""
    todo = [run for run in runs if not (folder / f"{run.name}.json").exists()]
    # Runs with several threads each would fight over the cores.
    with parallel_config("loky", inner_max_num_threads=1):
        done = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(
            delayed(_perform_and_store)(run, folder) for run in todo
        )
        return sum(1 for _ in tqdm(done, folder.name, len(todo), unit="run"))


def _perform_and_store(run: Run, folder: Path) -> None:
    store(perform(run), folder / f"{run.name}.json")
