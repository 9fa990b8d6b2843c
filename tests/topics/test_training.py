"""The package's loop against Algorithm 1 as printed, and on a GPU."""

import copy

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import topicnb as tn
from tests.plain import PlainBAT
from topicnb.topics.batches import Documents
from topicnb.topics.training import Sampler

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
FAMILY = [tn.BAT, tn.GaussianBAT, tn.BATPlus]
FAMILY += [tn.ATM, tn.GSM, tn.NVLDA, tn.ProdLDA]


def assert_same(ours, plain):
    assert plain.abs().max() > 0
    assert_close(ours, plain, rtol=0, atol=0.01 * plain.abs().max().item())


@pytest.mark.parametrize("Model", [tn.BAT, tn.GaussianBAT])
def test_same_losses_and_gradients_as_the_plain_transcription(Model, texts):
    model, rng = Model(3, device="cpu"), np.random.default_rng(0)
    d = model._read_training(texts)
    model._start(d, texts, rng)
    ours = Sampler(Documents(d, "cpu"), np.full(3, 0.3), 64, rng)
    twin, plain = copy.deepcopy(ours), PlainBAT(model.networks_, model)

    def same_batches():
        while True:
            for n in (4 * 64, 64):
                d_r, theta_f = twin.draw(n)
                dense = d_r.dense(d.shape[1])
                yield from zip(dense.split(64), theta_f.split(64), strict=True)

    dense = same_batches().__next__
    steps = model._train(d, ours)
    E, G, D = model.networks_.children()
    for _ in range(3):
        loss = next(steps)["wasserstein"].item()
        assert loss == pytest.approx(plain.iterate(dense), rel=1e-3)
        assert_same(E.hidden.weight.grad.T, plain.E[0].weight.grad)
        assert_same(E.output.weight.grad, plain.E[3].weight.grad)
        for a, b in zip(G.parameters(), plain.G.parameters(), strict=True):
            assert_same(a.grad, b.grad)
        assert_same(D.words.weight.T, plain.D[0].weight[:, 3:])
        assert max(w.abs().max() for w in D.parameters()) <= 0.01


@pytest.mark.parametrize("Model", FAMILY)
def test_the_loop_never_reads_a_value_back(Model, texts, monkeypatch):
    """On torch's "meta" device tensors have no values, so a read raises."""
    for module in "bat", "atm", "vae":
        name = f"topicnb.topics.{module}.choose_device"
        monkeypatch.setattr(name, torch.device)
    monkeypatch.setattr(torch.optim.Adam, "step", lambda self: None)
    model = Model(3, device="meta")
    d = model._read_training(texts)
    steps = model._start(d, texts, np.random.default_rng(0))
    assert all(loss.is_meta for loss in next(steps).values())


@needs_gpu
@pytest.mark.parametrize("Model", FAMILY)
def test_a_gpu_learns_and_its_model_loads_on_a_cpu(Model, overlap, tmp_path):
    corpus, truth = tn.planted_topics(3)
    model = Model(3, random_state=0, device="cuda").fit(corpus.texts)
    assert overlap(model, truth) > 0.8
    model.save(tmp_path / "m")
    loaded = tn.load(tmp_path / "m")
    assert next(loaded.networks_.parameters()).is_cpu
    if Model.infers:
        assert_close(
            loaded.transform(corpus.texts), model.transform(corpus.texts)
        )


@needs_gpu
@pytest.mark.parametrize("Model", FAMILY)
def test_the_loop_does_not_wait_for_the_gpu(Model, texts):
    model = Model(3, device="cuda")
    d = model._read_training(texts)
    steps = model._start(d, texts, np.random.default_rng(0))
    next(steps)  # setting up may wait
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert all(loss.is_cuda for loss in next(steps).values())
    finally:
        torch.cuda.set_sync_debug_mode("default")
