"""Weights that change, and snapshots of them."""

import gc
import re
import weakref
from pathlib import Path

import numpy as np
import pytest
import tilewright as tw
import torch
from checks import assert_close, assert_matches_eager, compiled, perceptron
from torch import nn

pytestmark = pytest.mark.usefixtures("inference")


def optimise(model):
    model[0].weight.grad = torch.ones_like(model[0].weight)
    torch.optim.SGD(model.parameters(), 0.5).step()
    model[0].weight.data[:5] *= 2


CHANGES = {
    "load_state_dict": lambda model: model.load_state_dict(perceptron().state_dict()),
    "assign": lambda model: model.load_state_dict(perceptron().state_dict(), assign=True),
    "optimiser": optimise,
    "merge": lambda model: model[0].weight.data.add_(torch.randn(70, 1) @ torch.randn(1, 20)),
    "element": lambda model: model[0].weight.data[4, 7].fill_(50),
    "numpy": lambda model: model[3].bias.detach().numpy().fill(3),
    "replace": lambda model: setattr(model[3].weight, "data", torch.randn(5, 70)),
    "transposed": lambda model: setattr(model[3].weight, "data", torch.randn(70, 5).T),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_result_is_never_stale(change):
    model, x = perceptron(), torch.randn(3, 20)
    fast = compiled(model)
    stale = fast(x)
    CHANGES[change](model)
    assert (model(x) - stale).abs().max() > 0.01
    assert_close(fast(x), model(x))


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize("rows", [1, 7, 50])
def test_mapped_weights_at_an_odd_address(rows, freeze, tmp_path):
    model, x = nn.Linear(256, 300, bias=False), torch.randn(rows, 256)
    expected = model(x), x @ model.weight.view(256, 300)
    (tmp_path / "weights").write_bytes(b"odd" + model.weight.numpy().tobytes())
    mapped = torch.frombuffer(
        np.memmap(tmp_path / "weights", mode="c"), dtype=torch.float32, offset=3
    )
    model.weight.data = mapped.view(300, 256)
    actual = compiled(lambda x: (model(x), x @ model.weight.view(256, 300)), freeze=freeze)(x)
    for ours, theirs in zip(actual, expected, strict=True):
        assert_close(ours, theirs)


def test_freeze_takes_a_snapshot():
    model, x = perceptron(), torch.randn(3, 20)
    fast, expected = compiled(model, freeze=True), model(x)
    fast(x)
    for parameter in model.parameters():
        parameter.data.zero_()
    assert_close(fast(x), expected)


@pytest.mark.parametrize("freeze", [False, True])
def test_instances_keep_their_own_weights(freeze):
    x = torch.randn(3, 20)
    with tw.record() as recording:
        for _ in range(4):
            model = perceptron()
            assert_close(compiled(model, freeze=freeze)(x), model(x))
            weight = weakref.ref(model[0].weight)
    assert len(recording.executables) == 1
    del model
    gc.collect()
    assert weight() is None


def test_a_buffer_that_the_model_updates_is_not_frozen():
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.total = nn.Buffer(torch.zeros(3))

        def forward(self, x):
            self.total.add_(x)
            return self.total * 2

    fast = compiled(Counter(), freeze=True)
    assert [float(fast(torch.ones(3))[0]) for _ in range(3)] == [2, 4, 6]


def test_a_cache_that_another_graph_fills_is_not_frozen():
    cache, weight = torch.zeros(4), nn.Parameter(torch.ones(4))
    torch._dynamo.mark_static_address(cache)
    read = compiled(lambda: cache * weight, freeze=True)
    read()
    cache += 2
    assert read().tolist() == [2] * 4


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("length", [1, 7, 50])
@pytest.mark.parametrize("exact", [False, True], ids=["full", "16-bit"])
def test_a_tied_embedding(dtype, length, exact):
    model = nn.Sequential(nn.Embedding(1001, 130), nn.Tanh(), nn.Linear(130, 1001))
    model[2].weight = model[0].weight
    model = (model.bfloat16() if exact else model).to(dtype)
    assert_matches_eager(model, torch.randint(1001, (length,)), freeze=True)


def resident_bytes():
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def test_the_graphs_of_a_model_share_one_snapshot():
    model = nn.Sequential(nn.Embedding(1 << 16, 1024), nn.Linear(1024, 1 << 16))
    model[1].weight = model[0].weight
    fast, before = compiled(model, freeze=True), resident_bytes()
    with tw.record() as recording:
        for x in (torch.arange(length) for length in (1, 2, 3)):
            assert_close(fast(x), model(x))
    assert len(recording.executables) == 3
    assert resident_bytes() - before < 1.7 * model[0].weight.nbytes


def test_a_repeated_layer_is_held_once():
    layer, x = nn.Linear(4096, 4096), torch.randn(5, 4096)
    model = nn.Sequential(*[layer, nn.Tanh()] * 8)
    fast, before = compiled(model, freeze=True), resident_bytes()
    assert_close(fast(x), model(x))
    assert resident_bytes() - before < 3 * layer.weight.nbytes


def test_a_later_graph_shares_nothing_that_has_changed():
    model = perceptron()
    fast, x = compiled(model, freeze=True), torch.randn(3, 20)
    expected = model(x)
    fast(x)
    model[0].weight.data[4, 7] = 50
    assert_close(fast(x[:2]), model(x[:2]))
    assert_close(fast(x), expected)
