"""Whole Hugging Face models, with seeded random weights."""

import subprocess
import sys
from pathlib import Path

import pytest
import tilewright as tw
import torch
from checks import assert_close, assert_matches_eager, compiled
from measure import F32_TOLERANCE, Accuracy
from models import HEADLINE, ZOO


@pytest.mark.parametrize("name", HEADLINE)
@pytest.mark.parametrize(("freeze", "isa"), [(False, "avx512"), (True, "avx512"), (True, "avx2")])
def test_f32(name, freeze, isa, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_ISA", isa)
    recording = assert_matches_eager(*ZOO[name].build(), tolerance=F32_TOLERANCE, freeze=freeze)
    assert len(recording.executables) == 1


@pytest.mark.parametrize("name", HEADLINE)
@torch.no_grad()
def test_bf16_is_as_near_to_f32_as_eager(name):
    model, x = ZOO[name].build()
    reference = model(x)
    model, x = ZOO[name].build(torch.bfloat16)
    eager, ours = (
        Accuracy.of(f(x).float(), reference) for f in (model, compiled(model, freeze=True))
    )
    assert ours.relative <= 1.5 * eager.relative


def check_lengths(lengths):
    model, _ = ZOO["distilbert"].build()
    fast = compiled(model, dynamic=None)
    for length in (3, 4):  # Dynamo traces the second with a symbol.
        fast(torch.randint(30522, (1, length)))
    before = tw.statistics()
    for length in lengths:
        x = torch.randint(30522, (1, length))
        assert_close(fast(x), model(x), F32_TOLERANCE)

    stale = fast(x)
    model.model.transformer.layer[2].ffn.lin1.weight.data *= -1
    assert Accuracy.of(stale, model(x)).relative > 0.1
    assert_close(fast(x), model(x), F32_TOLERANCE)
    assert (tw.statistics().programs, tw.statistics().kernels) == (before.programs, before.kernels)


@torch.no_grad()
def test_distilbert_at_some_lengths():
    check_lengths([5, 6, 15, 16, 17, 63, 64, 65, 129, 256, 7])


@pytest.mark.slow
@torch.no_grad()
def test_distilbert_at_every_length():
    check_lengths(range(5, 257))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["classify_image", "fill_mask", "continue_text"])
def test_pretrained_example(name):
    """Downloads the model. The example fails if its predictions aren't eager's."""
    subprocess.run([sys.executable, Path(__file__).parents[2] / f"examples/{name}.py"], check=True)
