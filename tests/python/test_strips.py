"""Programs large enough that their steps run together, strip by strip, or side by side."""

import json

import pytest
import tilewright as tw
import torch
from checks import assert_close, assert_matches_eager, compiled
from torch import nn
from torch.nn import functional as F


@pytest.fixture(params=[1, 2, 5])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)
    tw.set_thread_count(before)


def bottleneck(stride):
    return nn.Sequential(
        nn.Conv2d(3, 20, 3, padding=1),
        nn.Tanh(),
        nn.Conv2d(20, 100, 1),
        nn.ReLU6(),
        nn.Conv2d(100, 100, 3, stride, padding=1, groups=100),
        nn.ReLU6(),
        nn.Conv2d(100, 18, 1),
    )


@pytest.mark.parametrize("stride", [1, 2])
@torch.no_grad()
def test_a_bottleneck_at_changing_sizes(stride, threads):
    model = bottleneck(stride)
    fast = compiled(model, dynamic=True, freeze=stride == 1)
    for shape in [(2, 3, 101, 77), (3, 3, 9, 8), (2, 3, 40, 300)]:
        x = torch.randn(shape)
        assert_close(fast(x), model(x))


@pytest.mark.parametrize("causal", [False, True])
def test_long_attention(causal, threads):
    def attend(query, key, value):
        return F.scaled_dot_product_attention(query, key, value, is_causal=causal)

    assert_matches_eager(attend, *torch.randn(3, 2, 3, 701, 40))


@torch.no_grad()
def test_the_steps_of_a_bottleneck_take_turns(tmp_path):
    x = torch.randn(1, 3, 128, 128)
    executable = tw.export(bottleneck(1), x)
    with tw.profile() as profile:
        executable(x)
    profile.write_trace(tmp_path / "trace.json")
    spans = [e for e in json.loads((tmp_path / "trace.json").read_text()) if e["ph"] == "X"]
    expand, project = (
        [span["ts"] for span in spans if span["args"]["shape"] == shape]
        for shape in ("1x16384x100x20", "1x16384x18x100")
    )
    assert min(project) < max(expand)


def test_many_small_steps_on_weights(threads):
    norms = [nn.BatchNorm2d(8).eval() for _ in range(20)]
    for norm in norms:
        norm.running_var.uniform_(0.5, 2)
        norm.running_mean.normal_()
    model = nn.Sequential(*(layer for norm in norms for layer in (nn.Conv2d(8, 8, 1), norm)))
    assert_matches_eager(model, torch.randn(1, 8, 5, 5))


@torch.no_grad()
def test_a_failed_check_leaves_the_workers_ready(threads):
    fast = compiled(lambda x, rows: x.exp()[rows].tanh())
    x, rows = torch.randn(300, 2000), torch.arange(300)
    for _ in range(20):
        with pytest.raises(IndexError):
            fast(x, rows + 1)
        assert_close(fast(x, rows), x.exp().tanh())
