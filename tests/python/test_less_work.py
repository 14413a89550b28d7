"""Rewrites that save arithmetic or bytes. Each must give eager's result, and must fire."""

import math

import pytest
import tilewright as tw
import torch
from checks import assert_close, assert_matches_eager, compiled
from torch import nn
from torch.nn import functional as F


@torch.no_grad()
def kernels_of(model, *inputs):
    executable = tw.export(model, *inputs)
    with tw.profile() as profile:
        (actual,) = executable(*inputs)
    assert_close(torch.from_numpy(actual), model(*inputs))
    return profile.kernels


def products_of(model, *inputs):
    """The multiply-adds of each kernel that has batch, rows, columns and depth."""
    shapes = [(k, [*map(int, k.shape.split("x"))]) for k in kernels_of(model, *inputs) if k.shape]
    return [math.prod(s) for k, s in shapes if len(s) == 4 and k.flops == 2 * math.prod(s)]


class Pyramid(nn.Module):
    def __init__(self, mode, between=None):
        super().__init__()
        self.mode, self.between = mode, between or nn.Identity()
        self.lifts = nn.ModuleList(nn.Conv2d(width, 200, 1) for width in (17, 40, 300))
        self.mix = nn.Conv2d(600, 35, 1)

    def forward(self, *maps):
        lifted = (lift(x) for lift, x in zip(self.lifts, maps, strict=True))
        resized = [F.interpolate(x, (24, 20), mode=self.mode) for x in lifted]
        return self.mix(self.between(torch.cat(resized, 1)))


def pyramid_maps():
    return torch.randn(2, 17, 12, 10), torch.randn(2, 40, 6, 5), torch.randn(2, 300, 3, 3)


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
def test_a_product_moves_ahead_of_resizes_and_joins(mode):
    assert sum(products_of(Pyramid(mode), *pyramid_maps())) < 2 * 24 * 20 * 600 * 35 / 10
    assert_matches_eager(Pyramid(mode), *pyramid_maps(), dynamic=True)


def test_a_product_stays_behind_what_is_not_linear():
    assert 2 * 24 * 20 * 600 * 35 in products_of(Pyramid("nearest", nn.ReLU()), *pyramid_maps())


def test_two_layers_become_one_only_if_that_is_cheaper():
    x = torch.randn(500, 32)
    assert products_of(nn.Sequential(nn.Linear(32, 400), nn.Linear(400, 50)), x) == [500 * 32 * 50]
    assert sum(products_of(nn.Sequential(nn.Linear(32, 4), nn.Linear(4, 50)), x)) == 500 * 4 * 82


class Picks(nn.Module):
    def __init__(self, model, index):
        super().__init__()
        self.model, self.index = model, index

    def forward(self, x):
        return self.model(x)[self.index] * 2


@pytest.mark.parametrize(("rows", "count"), [(0, 1), (-1, 1), (slice(20, 31), 11)])
def test_unread_rows_are_not_computed(rows, count):
    model = nn.Sequential(nn.Linear(30, 70), nn.GELU(), nn.LayerNorm(70), nn.Linear(70, 9))
    products = products_of(Picks(model, (slice(None), rows)), torch.randn(1, 90, 30))
    assert products == [count * 30 * 70, count * 70 * 9]


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize("crop", [(slice(0, 5),), (slice(None), slice(9, 14), slice(-4, None))])
def test_a_crop_of_convolutions(crop, freeze):
    layers = [nn.Conv2d(3, 40, 3, padding=1), nn.ReLU(), nn.Conv2d(40, 40, 3, padding=1)]
    model = nn.Sequential(*layers, nn.Conv2d(40, 40, 3, padding=1, groups=40))
    assert_matches_eager(Picks(model, (0, *crop)), torch.randn(1, 3, 33, 30), freeze=freeze)


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize(
    ("size", "stride", "padding", "extra"),
    [(2, 2, 0, 0), (3, 2, 1, 1), (4, 2, 1, 0), (5, 3, 4, 2), ((3, 4), (1, 4), 0, 0), (2, 3, 0, 0)],
)
def test_transposed_convolution(size, stride, padding, extra, groups):
    layer = nn.ConvTranspose2d(36, 10, size, stride, padding, extra, groups)
    assert_matches_eager(layer, torch.randn(2, 36, 7, 9), dynamic=groups == 2)


def test_a_transposed_convolution_skips_its_holes():
    products = products_of(nn.ConvTranspose2d(32, 20, 2, 2), torch.randn(1, 32, 8, 8))
    assert sum(products) == 64 * 32 * 20 * 4


@pytest.mark.parametrize(("value", "pads"), [(0.0, 0), (0.5, 1)])
def test_only_zeros_become_the_padding_of_a_convolution(value, pads):
    model = nn.Sequential(nn.ConstantPad2d((0, 1, 2, 1), value), nn.Conv2d(20, 8, 3, 2, padding=1))
    (executable,) = assert_matches_eager(model, torch.randn(1, 20, 9, 10)).executables
    assert executable.op_counts().get("ttnn.pad", 0) == pads


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_weights_from_a_16_bit_checkpoint_take_half_the_bytes(dtype, each_isa):
    layer, x = nn.Linear(700, 300).to(dtype).float(), torch.randn(5, 700)
    (narrow,) = kernels_of(layer, x)
    layer.weight.data[-1, -1] = 1000 + 2**-4
    (wide,) = kernels_of(layer, x)
    assert narrow.bytes < 0.6 * wide.bytes


@pytest.mark.parametrize("value", [2.0**16, 2.0**-25, 1.5 * 2.0**-24])
@torch.no_grad()
def test_a_weight_that_f16_would_change_stays_f32(value):
    layer = nn.Linear(700, 300, bias=False).half().float()
    layer.weight[3, 0] = value
    assert tw.export(layer, torch.eye(1, 700))(torch.eye(1, 700))[0][0, 3] == value


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize("side", [14, 41])
@torch.no_grad()
def test_winograd_keeps_infinity_and_nan_to_their_windows(side, freeze, each_isa):
    model = nn.Sequential(nn.Conv2d(64, 67, 3, padding=1), nn.ReLU())
    x = torch.randn(2, 64, side, side)
    x[0, 3, 5, 6], x[1, 60, 0, -1], x[1, 9, 9, 9] = math.nan, math.inf, -math.inf
    actual = compiled(model, freeze=freeze)(x)
    assert_close(actual, model.double()(x.double()).float())
