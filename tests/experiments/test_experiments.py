import json
import lzma

import numpy as np
import pandas as pd
import pytest

import topicnb as tn
from topicnb.__main__ import main
from topicnb.experiments import grids, runs
from topicnb.experiments.pretrained import RECIPES
from topicnb.experiments.store import RESULTS
from topicnb.experiments.tables import summarize
from topicnb.topics.models import MODELS


@pytest.fixture
def toy_grid(data_folder, monkeypatch):
    table = tn.planted_topics()[0].table
    lines = table.to_json(orient="records", lines=True)
    (data_folder / "toy.jsonl.xz").write_bytes(lzma.compress(lines.encode()))
    grid = [runs.Run("NMF", "toy", seed, n_topics=3) for seed in range(3)]
    monkeypatch.setitem(grids.GRIDS, "toy", lambda: grid)


def test_a_grid_is_narrowed_and_resumed(toy_grid, tmp_path, capsys):
    command = ["reproduce", "toy", "--output", str(tmp_path), "--jobs", "1"]
    main([*command, "--seed", "1"])
    assert list(tn.results("toy", tmp_path)["seed"]) == [1]
    main(command)
    assert "2 new runs" in capsys.readouterr().out
    stored = tn.results("toy", tmp_path)
    assert list(stored["seed"]) == [0, 1, 2]
    assert (stored["accuracy"] > 0.85).all() and (
        stored["diversity"] == 1
    ).all()


def test_an_interrupted_run_is_not_stored(toy_grid, tmp_path, monkeypatch):
    real_start = tn.NMF._start

    def start(*arguments):
        yield next(real_start(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(tn.NMF, "_start", start)
    with pytest.raises(KeyboardInterrupt):
        grids.reproduce(grids.select("toy"), tmp_path / "toy", n_jobs=1)
    assert not (tmp_path / "toy").exists()


def test_a_wrong_name_lists_the_right_ones(capsys):
    with pytest.raises(SystemExit):
        main(["reproduce", "clustering", "--model", "bat"])
    assert "'BAT'" in capsys.readouterr().err
    with pytest.raises(ValueError, match="clustering"):
        tn.results("clusters")


def test_validation_documents_come_from_the_training_set(toy_grid):
    train = set(tn.load_corpus("toy").train.texts)
    texts, judge = runs.prepare("toy", scored_on="validation")
    aside = {" ".join(tokens) for tokens in judge.tokens}
    assert aside | set(texts) == train and not aside & set(texts)


@pytest.mark.parametrize("name", grids.GRIDS)
def test_stored_runs_are_complete_and_used_the_present_defaults(name):
    planned = {run.name: run for run in grids.select(name)}
    files = {file.stem: file for file in (RESULTS / name).iterdir()}
    assert files.keys() == planned.keys()
    for stem, run in planned.items():
        model = MODELS[run.model](
            run.n_topics, random_state=run.seed, progress=False, **run.settings
        )
        stored = json.loads(files[stem].read_bytes())
        assert stored["settings"] == json.loads(json.dumps(model.get_params()))


def test_a_summary_by_hand():
    table = pd.DataFrame({"model": list("aab"), "accuracy": [0.4, 0.6, 0.3]})
    summary = summarize(table, "model")
    assert list(summary["accuracy %"]) == ["50.0 ± 14.1", "30.0"]


@pytest.mark.parametrize("name", RECIPES)
def test_a_checkpoint_is_its_recipe_and_knows_its_subjects(name):
    model = tn.pretrained(name)
    assert model.get_params() == RECIPES[name]().get_params()
    assert model.n_iter_ == model.n_iterations
    money, treasury, school = model.predict([
        "receipts and expenditures for the fiscal year ending June",
        "the estimated receipts of the last fiscal year, and expenditures",
        "children need good schools, teachers and a college education",
    ])  # fmt: skip
    assert money == treasury != school
    np.testing.assert_allclose(model._topics(), model.components_, atol=1e-5)
