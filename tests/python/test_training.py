"""Gradients, and training."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import tilewright as tw
import torch
from checks import assert_close, compiled
from torch import nn
from torch.nn import functional as F
from trainees import TRAINEES


def layer(kind, *arguments, **settings):
    return lambda: kind(*arguments, **settings)


class Attention(nn.Module):
    def __init__(self, heads=4, **settings):
        super().__init__()
        self.heads, self.settings = heads, settings

    def forward(self, x):
        keys = x[:, : self.heads]
        return F.scaled_dot_product_attention(x, keys * 2, keys.flip(2), **self.settings)


IMAGE = (3, 4, 13, 10)
LAYERS = {
    "convolution": (layer(nn.Conv2d, 4, 20, 3, 2, 1), IMAGE),
    "wide": (layer(nn.Conv2d, 32, 40, 3, 1, 1), (18, 32, 9, 8)),
    "dilated": (layer(nn.Conv2d, 4, 6, (3, 2), (2, 3), (0, 4), 2, groups=2), IMAGE),
    "depthwise": (layer(nn.Conv2d, 4, 4, 3, groups=4), IMAGE),
    "patches": (layer(nn.Conv2d, 4, 9, 4, 4), IMAGE),
    "transposed": (layer(nn.ConvTranspose2d, 4, 6, 3, 2, 1, 1, groups=2), IMAGE),
    "overhanging": (layer(nn.ConvTranspose2d, 4, 6, 3, 1, 0, 2, dilation=3), IMAGE),
    "1d": (layer(nn.Conv1d, 4, 6, 5, 3), (2, 4, 30)),
    "3d": (layer(nn.Conv3d, 3, 6, 2, padding=1), (2, *IMAGE)),
    "max_pool": (layer(nn.MaxPool2d, 3, 2, 1, ceil_mode=True), IMAGE),
    "avg_pool": (layer(nn.AvgPool2d, 3, 2, 1, True, False), IMAGE),
    "adaptive_avg": (layer(nn.AdaptiveAvgPool2d, (5, 12)), IMAGE),
    "adaptive_max": (layer(nn.AdaptiveMaxPool2d, (5, 3)), IMAGE),
    "resize": (layer(nn.Upsample, scale_factor=2, mode="bilinear"), IMAGE),
    "mirror": (layer(nn.ReflectionPad2d, 2), IMAGE),
    "batch_norm": (layer(nn.BatchNorm2d, 4), IMAGE),
    "group_norm": (layer(nn.GroupNorm, 2, 4), IMAGE),
    "attention": (layer(Attention, is_causal=True), IMAGE),
    "grouped_attention": (
        layer(Attention, 2, enable_gqa=True, attn_mask=torch.ones(13, 13).tril(-1) > 0),
        IMAGE,
    ),
}


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("dynamic", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_gradients(name, dynamic):
    make, shape = LAYERS[name]
    model, x = make(), torch.randn(shape, requires_grad=True)
    seed, inputs = torch.randn_like(model(x)), [x, *model.parameters()]
    ours, theirs = (
        torch.autograd.grad(f(x), inputs, seed) for f in (compiled(model, dynamic), model)
    )
    for actual, expected in zip(ours, theirs, strict=True):
        assert_close(actual, expected)


def test_eval_without_no_grad():
    model, x = (
        nn.Sequential(nn.Conv2d(4, 8, 3), nn.BatchNorm2d(8), nn.MaxPool2d(2)).eval(),
        torch.randn(IMAGE),
    )
    actual, expected = compiled(model, freeze=True)(x), model(x)
    assert_close(actual.detach(), expected.detach())
    assert_close(
        *(torch.autograd.grad(y.square().sum(), model[0].weight)[0] for y in (actual, expected))
    )


@pytest.mark.parametrize("name", TRAINEES)
def test_losses_follow_eagers(name):
    eager, ours = (TRAINEES[name].build() for _ in range(2))
    with tw.record() as recording:
        losses = TRAINEES[name].train(compiled(ours))
    expected = TRAINEES[name].train(eager)
    assert len(recording.executables) >= 2
    assert expected[-1] < 0.9 * expected[0]
    assert losses == pytest.approx(expected, rel=1e-3)
    torch.testing.assert_close(ours.state_dict(), eager.state_dict(), rtol=1e-2, atol=1e-3)


def test_two_processes(tmp_path):
    script = Path(__file__).with_name("distributed_worker.py")
    environment = {
        **os.environ,
        "GLOO_SOCKET_IFNAME": "lo",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    workers = [
        subprocess.Popen([sys.executable, script, str(rank), tmp_path / "store"], env=environment)
        for rank in range(2)
    ]
    try:
        assert [worker.wait(300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
