"""The runs behind each table."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from topicnb.experiments.as_written import GLOVE, WRITTEN, ladder, trials
from topicnb.experiments.lemmas import LEMMAS
from topicnb.experiments.runs import Run
from topicnb.experiments.text_data import POST_LENGTH, READY
from topicnb.experiments.text_runs import WHOLE_DOCUMENTS, TextRun
from topicnb.models import LANGUAGE_MODELS, MODELS

WORDS = {"max_words": 2000}  # of `book_vocabulary`
WHOLE = {  # as a user's `Vocabulary()` chooses them
    "max_words": 50_000, "min_docs": 2, "max_share": 1, "min_length": 2,
    "stop_words": "auto", "clean": True,
}  # fmt: skip
TOPIC_WORDS = {"max_words": None}  # of the language models
VECTORS = {"embeddings": "vectors-300"}
EVERY_WORD = {
    "max_words": None, "max_share": 1, "min_docs": 1, "min_length": 1,
    "stop_words": None,
}  # fmt: skip
TOPIC_COUNTS = (20, 30, 50, 75, 100)
COMPARED = [name for name in MODELS if name != "BATPlus"]
TABLE_2 = (*COMPARED, "RandomTopics")
RIVALS = {  # by K: the verdicts rest on their gaps, so they get five seeds
    20: ("LDA", "ATM", "BAT", "GaussianBAT", "GSM", "NVLDA"),
    **dict.fromkeys((30, 50), ("LDA", "ATM", "BAT", "GaussianBAT")),
    **dict.fromkeys((75, 100), ("LDA", "GaussianBAT")),
}
BRIEF = {"n_iterations": 3000}  # the default, which an as-written curve passes
CLOSE_CONTROLS = {("LogisticNormal", "default"), ("LDA", "learned prior")}
CONTROLS: list[tuple[str, str, dict[str, Any]]] = [  # model, variant, settings
    ("ShuffledVectors", "default", VECTORS),
    ("ShuffledVectors", "random start", VECTORS | {"start": "random"}),
    ("VectorKMeans", "default", VECTORS),
    ("GaussianBAT", "random start", VECTORS | {"start": "random"}),
    ("GaussianBAT", "rank 10", VECTORS | {"rank": 10}),
    ("GaussianBAT", "GloVe 100", GLOVE),
    ("GaussianBAT", "own vectors", {}),
    ("BAT", "PyTorch's start", {"gain": 1.0, "n_iterations": 5000}),
    ("NoEncoder", "default", {}),
    ("LogisticNormal", "default", {}),
    ("LDA", "learned prior", {}),
    ("BAT", "one mode", {"alpha": 2.0}),
]
ABLATIONS: dict[str, dict[str, Any]] = {  # of BATPlus
    "default": {},
    "start alone": {"n_iterations": 1},  # as the networks first learn it
    "no critic": {"clip": 0},
    "no reconstruction": {"reconstruction": 0},
    "no word dropout": {"word_dropout": 0},
    "no coherence term": {"coherence": 0},
    "no naming term": {"naming": 0},
}
PARTS = ("weights", "spare clusters", "voting", "stage 1", "stage 2")
SIMPLE_AND_OURS = ("LDA", "NMF", "WeightedLDA")
STORED_CORPORA = ("20newsgroups", "nyt", "wikipedia")  # 2,000 words each
PAPER_CORPORA: dict[str, dict[str, Any]] = {
    # at the sizes of its Table 1; run only when asked for
    "grolier": {"words": {"max_words": 15_276}},
    "nytimes": {"words": {"max_words": 12_604}, "n_documents": 100_000},
}
PAPER_TEXTS = {  # TATGM's Table 1: texts to train on, and their most tokens
    "apnews": (None, 50),
    "imdb-lau": (None, 50),
    "bnc": (None, 50),
    "yahoo": (100_000, 150),
    "yelp": (100_000, 150),
    "20newsgroups": (None, 150),
}
EXACT = {"n_sampled": None, "soft_every": 1, "n_soft": 8}  # no short cuts
TO_THE_END = GLOVE | {  # the plain ELBO, until validation stops improving
    "n_iterations": 20_000,
    "n_annealing": 1000,
    "check_every": 250,
    "patience": 2,
    "free_nats": 0.0,
}
OUR_TEXTS: dict[str, tuple[int | None, dict[str, Any]]] = {
    # texts to train on; a batch is then 2,000 to 3,000 tokens
    "questions": (None, {"batch_size": 256, "learning_rate": 6e-3}),
    "imdb": (64_000, {"batch_size": 128}),
    "20newsgroups": (None, {"batch_size": 32, "max_length": POST_LENGTH}),
}
QUARTER = TO_THE_END | OUR_TEXTS["questions"][1] | {
    "max_words": 4000, "n_annealing": 250, "check_every": 100,
}  # fmt: skip
FREE_BITS = {"free_nats": 8.0}
DEPARTURES: dict[str, dict[str, Any]] = {  # from Eq. 9
    "free bits": FREE_BITS,
    "free bits, detached": FREE_BITS | {"detach": True},
}
NOT_RUN = {  # the paper has no such figure, or a title has no earlier text
    "questions": {"LSTMLDA", "TopicRNN", "TDLM", "VAEHF", "TGVAE"},
    "imdb": {"DCNNVAE"},
    "20newsgroups": LANGUAGE_MODELS.keys() - {"TDLM", "TATGM"},
}


def _seeds(n: int, model: str, corpus: str, **more: Any) -> list[Run]:
    more = {"words": WORDS, **more}
    return [Run(model, corpus, seed, **more) for seed in range(n)]


def _as_in_the_paper(model: str, K: int) -> dict[str, Any]:
    if model == "LDA":
        return {"alpha": 50 / K}
    return VECTORS if model == "GaussianBAT" else {}


def _clustering() -> Iterable[Run]:
    """Table 4 of the BAT paper; and our defaults, on the whole vocabulary."""
    name = "20newsgroups"
    for model in ("GaussianBAT", "BAT", "BATPlus", *SIMPLE_AND_OURS):
        yield from _seeds(5, model, name, settings=_as_in_the_paper(model, 20))
    for model in SIMPLE_AND_OURS:
        yield from _seeds(5, model, name, variant="all words", words=WHOLE)


def _vocabulary() -> Iterable[Run]:
    """What each model gains from more words, on validation documents."""
    seeds = {"WeightedLDA": 3, "NMF": 2, "LDA": 1, "BAT": 1}
    for (model, n), V in product(seeds.items(), (2000, 5000, 10_000, 50_000)):
        if (model, V) != ("BAT", 50_000):  # it would take ten minutes
            yield from _seeds(
                n, model, "20newsgroups", variant=f"{V} words",
                words=WHOLE | {"max_words": V}, scored_on="validation",
            )  # fmt: skip


def _corpora() -> Iterable[Run]:
    """WeightedLDA against the simple baselines, on corpora of many sizes."""
    sizes = [("nyt", 300), ("nyt", None), ("sotu", None), ("imdb", 5000)]
    for corpus, size in [*sizes, ("trivia", None), ("questions", 50_000)]:
        for model in SIMPLE_AND_OURS:
            yield from _seeds(3, model, corpus, n_documents=size, words=WHOLE)


def _shares() -> Iterable[Run]:
    """Subjects of unequal sizes. Each seed draws its own."""
    for corpus, most in [("20newsgroups", 20), ("nyt", 12), ("questions", 12)]:
        shapes = [(2, 10), (3, 7), (5, 10), (8, 3), (most, 10)]
        for (K, ratio), model in product(shapes, SIMPLE_AND_OURS):
            yield from _seeds(
                3, model, corpus, n_topics=K, ratio=ratio, words=WHOLE,
                scored_on="fitted",
            )  # fmt: skip


def _ablation() -> Iterable[Run]:
    """Our two models with parts taken away, on validation documents."""
    runs = partial(_seeds, corpus="20newsgroups", scored_on="validation")
    yield from runs(5, "WeightedLDA", words=WHOLE)
    for part in PARTS:
        sweeps = {"n_iterations": 1} if part == "stage 2" else {}
        yield from runs(
            5, "Ablated", words=WHOLE,
            variant=f"no {part}", settings={"without": part} | sweeps,
        )  # fmt: skip
    for variant, settings in ABLATIONS.items():
        yield from runs(3, "BATPlus", variant=variant, settings=settings)


def _topic_models() -> Iterable[Run]:
    """Tables 1-4 and Figs. 4-5 of the BAT paper."""
    for corpus in [*STORED_CORPORA, *PAPER_CORPORA]:
        for K, model in product(TOPIC_COUNTS, TABLE_2):
            yield from _seeds(
                3 if (corpus, K) == ("20newsgroups", 20) else 1, model, corpus,
                n_topics=K, settings=_as_in_the_paper(model, K),
                reference="wikipedia", **PAPER_CORPORA.get(corpus, {}),
            )  # fmt: skip


def _paper_setting() -> Iterable[Run]:
    """20 Newsgroups on what are probably the BAT paper's own words."""
    runs = partial(
        _seeds, corpus="20newsgroups" + LEMMAS, words=EVERY_WORD,
        reference="wikipedia",
    )  # fmt: skip
    for K, model in product(TOPIC_COUNTS, TABLE_2):
        n = 5 if model in RIVALS[K] else 3 if K == 20 else 1
        yield from runs(
            n, model, n_topics=K, settings=_as_in_the_paper(model, K)
        )
    for model, variant, settings in CONTROLS:
        n = 5 if (model, variant) in CLOSE_CONTROLS else 3
        yield from runs(n, model, variant=variant, settings=settings)
    for model in ("BAT", "GaussianBAT"):
        yield from runs(
            5, model, variant="as written", settings=WRITTEN[model], curve=True
        )
        for variant, settings in ladder(model):
            yield from runs(
                3, model, variant=variant, settings=settings | BRIEF
            )


def _open_values() -> Iterable[Run]:
    """The BAT paper's algorithms, with one open value changed at a time."""
    for model in ("BAT", "GaussianBAT"):
        for variant, change in [("default", {}), *trials(model)]:
            yield Run(
                model, "20newsgroups" + LEMMAS, 0, 20, variant,
                WRITTEN[model] | {"n_iterations": 5000} | change,
                scored_on="validation", words=EVERY_WORD, curve=True,
            )  # fmt: skip


def _word_vectors() -> Iterable[Run]:
    """Vectors learned from the corpus in two ways, on validation data."""
    brief = {"n_iterations": 1000, "n_annealing": 250}
    for name, embeddings in [("PMI", None), ("word2vec", "word2vec")]:
        own = {"embeddings": embeddings}
        yield from _seeds(
            3, "GaussianBAT", "20newsgroups",
            variant=name, settings=own, scored_on="validation",
        )  # fmt: skip
        for seed in range(3):
            yield TextRun(
                "TATGM", "questions", seed, 20, name, own | brief, 30_000,
                scored_on="validation", words=TOPIC_WORDS,
            )  # fmt: skip


def _writers(
    corpus: str, settings: dict[str, Any], **more: Any
) -> Iterable[TextRun]:
    """The models on one corpus, and TATGM again without its discriminator."""
    run = TextRun(
        "TATGM", corpus, 0, 50, settings=settings, reference="wikipedia",
        words=TOPIC_WORDS, **more,
    )  # fmt: skip
    for model in [*LANGUAGE_MODELS, "LDA"]:
        if model not in NOT_RUN.get(corpus, ()):
            yield replace(run, model=model)
    yield _varied(run, "no discriminator", {"discriminator": 0})
    if corpus not in READY:  # those have no labels, and so no Table 4
        yield replace(run, model="TFIDF")
        # Under the plain ELBO its code is empty, and too easy to beat.
        yield _varied(replace(run, model="LSTMVAE"), "free bits", FREE_BITS)


def _varied(run: TextRun, variant: str, changes: dict[str, Any]) -> TextRun:
    return replace(run, variant=variant, settings=run.settings | changes)


def _language_models() -> Iterable[Run]:
    """Tables 1-5 of the TATGM paper, with three seeds on `questions`."""
    for corpus, (n, settings) in OUR_TEXTS.items():
        for run in _writers(corpus, TO_THE_END | settings, n_documents=n):
            yield run
            if corpus == "imdb" and run.model in ("LDA", "TFIDF"):
                yield replace(run, variant=WHOLE_DOCUMENTS)
            if corpus != "questions":
                continue
            if run.model in ("LSTMLM", "TATGM", "LDA"):
                yield from (replace(run, seed=seed) for seed in (1, 2))
            if (run.model, run.variant) == ("TATGM", "default"):
                yield from (_varied(run, *own) for own in DEPARTURES.items())
    yield TextRun("TATGM", "trivia", 0, 10, settings=GLOVE, words=TOPIC_WORDS)


def _tatgm_as_written() -> Iterable[Run]:
    """The paper's algorithm and the ladder to ours, on a part of the data."""
    run = TextRun(
        "TATGM", "questions", 0, 50, settings=QUARTER, n_documents=30_000,
        words=TOPIC_WORDS, reference="wikipedia",
    )  # fmt: skip
    written = _varied(run, "as written", WRITTEN["TATGM"])
    alone = _varied(
        written, "as written, no discriminator", {"discriminator": 0}
    )
    *between, ours = (_varied(run, *rung) for rung in ladder("TATGM"))
    tight = [replace(own, n_samples=1000) for own in (written, ours)]
    baselines = [replace(run, model=model) for model in ("LSTMLM", "LDA")]
    unaided = _varied(ours, "ours, no GloVe", {"embeddings": None})  # as LDA
    for own, seed in product([*tight, alone, unaided, *baselines], range(3)):
        yield replace(own, seed=seed)
    yield from between
    # Does anything open keep z_t in use? The discriminator has no say in that.
    trial = replace(alone, scored_on="validation", reference=None)
    for name, change in trials("TATGM"):
        yield _varied(trial, f"trial: {name}", change)
    posts = OUR_TEXTS["20newsgroups"][1] | {"learning_rate": 3e-3}
    yield replace(
        _varied(trial, "trial: posts of 100 tokens", posts),
        corpus="20newsgroups", n_documents=5000,
    )  # fmt: skip


def _at_paper_size() -> Iterable[Run]:
    """The same at the paper's sizes, on its corpora, with the plain ELBO."""
    for corpus, (n, T) in PAPER_TEXTS.items():
        settings = EXACT | {"max_length": T, "free_nats": 0}
        settings |= {"max_words": 20_000} if n else {}
        for run in _writers(corpus, settings, n_documents=n, paper_size=True):
            yield replace(run, words=TOPIC_WORDS | {"min_docs": 100})


GRIDS = {
    "clustering": _clustering,
    "corpora": _corpora,
    "shares": _shares,
    "ablation": _ablation,
    "vocabulary": _vocabulary,
    "topic_models": _topic_models,
    "paper_setting": _paper_setting,
    "open_values": _open_values,
    "language_models": _language_models,
    "tatgm_as_written": _tatgm_as_written,
    "word_vectors": _word_vectors,
}


def select(
    name: str,
    reference: str | None = None,
    paper_size: bool = False,
    device: str = "auto",
    **wanted: Collection[object] | None,
) -> list[Run]:
    """Return a grid's runs, narrowed to the wanted values of any field."""
    if paper_size and name != "language_models":
        raise ValueError("Only language_models has a paper size.")
    runs = list(_at_paper_size() if paper_size else GRIDS[name]())
    runs = [replace(run, device=device) for run in runs]
    if not wanted.get("corpus"):
        runs = [run for run in runs if run.corpus not in PAPER_CORPORA]
    for field, values in wanted.items():
        present = {getattr(run, field) for run in runs}
        if absent := set(values or ()) - present:
            raise ValueError(
                f"No such run of {name} has {field} {sorted(map(str, absent))}"
                f"; choose from {sorted(present)}."
            )
        runs = [r for r in runs if not values or getattr(r, field) in values]
    if reference is None or reference == runs[0].reference:
        return runs
    if not any(run.reference for run in runs):
        raise ValueError(f"{name} is scored on held-out documents only.")
    if any(run.corpus == "wikipedia" for run in runs):
        raise ValueError(
            f"{reference} holds text that the wikipedia runs train on. Leave "
            "them out, as with --corpus 20newsgroups grolier nytimes."
        )
    return [replace(run, reference=reference) for run in runs]
