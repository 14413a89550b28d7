"""What `torch.compile` promises beyond each op's values."""

import pytest
import tilewright as tw
import torch
from checks import assert_close, compiled, perceptron, to_torch
from torch import nn
from torch.nn import functional as F

pytestmark = pytest.mark.usefixtures("inference")


@pytest.mark.parametrize(
    ("make", "shapes"),
    [
        (perceptron, [(n, m, 20) for n, m in [(2, 3), (5, 70), (33, 2)]]),
        (
            lambda: nn.TransformerEncoderLayer(32, 4, 50, 0.0, batch_first=True),
            [(2, 5, 32), (3, 67, 32), (7, 2, 32)],
        ),
        (
            lambda: nn.Sequential(
                nn.Conv2d(3, 70, 3, 2, 1), nn.MaxPool2d(3, 2, 1), nn.Conv2d(70, 64, 3, padding=1)
            ),
            [(2, 3, 21, 30), (4, 3, 64, 37), (5, 3, 16, 17)],
        ),
    ],
    ids=["perceptron", "transformer", "convolutions"],
)
@pytest.mark.parametrize("freeze", [False, True])
def test_a_new_size_compiles_nothing(make, shapes, freeze):
    model = make()
    fast = compiled(model, dynamic=True, freeze=freeze)
    fast(torch.randn(shapes[0]))
    before = tw.statistics()
    for shape in shapes:
        x = torch.randn(shape)
        assert_close(fast(x), model(x))
    assert (tw.statistics().programs, tw.statistics().kernels) == (before.programs, before.kernels)


def test_repeated_layers_share_their_kernels():
    def stack(depth):
        layers = [layer for _ in range(depth) for layer in (nn.Linear(41, 41), nn.LayerNorm(41))]
        return tw.export(nn.Sequential(*layers), torch.randn(9, 41))

    shallow, before = stack(2), tw.statistics().kernels
    assert stack(12).op_counts()["ttnn.matmul"] == 6 * shallow.op_counts()["ttnn.matmul"]
    assert tw.statistics().kernels == before


def test_sizes_as_values_and_offsets():
    def function(x, n):
        length = x.shape[1]
        halves = x[:, length // 2 :].sum(1) / length + n
        return halves, torch.arange(length) * n, x[:, -2] * 2, F.pad(x, (n, 1)).cumsum(1)

    fast = compiled(function, dynamic=True)
    for length, n in [(6, 2), (9, 4), (40, 3), (11, -2)]:
        x = torch.randn(3, length)
        for ours, theirs in zip(fast(x, n), function(x, n), strict=True):
            assert_close(ours, theirs)


def count_programs(function, shapes):
    fast = compiled(function, dynamic=True)
    with tw.record() as recording:
        for x in map(torch.randn, shapes):
            assert_close(fast(x), function(x))
    return len(recording.executables)


def test_an_op_that_takes_no_symbol_fixes_only_that_one():
    shapes = [(3, 4), (5, 4), (5, 8), (7, 8), (9, 4)]
    assert count_programs(lambda x: torch.searchsorted(x.sort()[0], x), shapes) == 2


def test_resizes_and_pools_take_symbols():
    def function(x):
        resized = F.interpolate(x, (9, 31), mode="bilinear") + F.adaptive_avg_pool2d(x, (9, 31))
        return resized.sum() + F.interpolate(x, scale_factor=1.5)

    assert count_programs(function, [(2, 3, 20, 50), (4, 3, 7, 8), (5, 3, 33, 6)]) == 1


def test_a_skip_connection_is_compiled_for_each_remainder():
    def function(x):
        return torch.cat(
            [x, F.conv_transpose1d(F.avg_pool1d(x, 4), torch.ones(3, 3, 4), stride=4)], 1
        )

    assert count_programs(function, [(2, 3, 16), (2, 3, 40), (5, 3, 8)]) == 1


def test_numbers_are_read_in_each_run():
    def function(x, position, factor):
        return x[position] * factor + position

    fast, x = compiled(function, dynamic=True), torch.randn(9, 5)
    with tw.record() as recording:
        for position, factor in [(-2, 0.5), (-3, 1.5), (-7, -4.0)]:
            assert_close(fast(x, position, factor), function(x, position, factor))
    assert len(recording.executables) == 1


def test_the_programs_of_a_graph_are_bounded():
    fast = compiled(lambda x: x + 1, dynamic=True, target="n150")
    with tw.record() as recording:
        for length in [*range(2, 36), 35, 2]:
            fast(torch.ones(length))
    assert len(recording.executables) == 35


@pytest.mark.parametrize("target", ["n150", "p150"])
def test_a_card_gets_layouts_for_each_size(target):
    model = perceptron()
    fast = compiled(model, dynamic=True, target=target)
    with tw.record() as recording:
        for x in (torch.randn(3, 20), torch.randn(40, 20)):
            assert_close(fast(x), model(x))
    assert "memref<2x3x!ttcore.tile<32x32, f32>, #dram>" in recording.executables[1].ir("ttnn")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"frozen": True}, "the options are freeze, strict, target, got 'frozen'"),
        ({"freeze": "no"}, "freeze must be a bool, got 'no'"),
        ({"target": "n300"}, "the target must be host, n150 or p150, got 'n300'"),
    ],
)
def test_bad_options(options, problem):
    with pytest.raises(Exception, match=problem):
        compiled(torch.nn.ReLU(), **options)(torch.ones(2))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_export(dtype):
    model, x = perceptron().to(dtype), torch.randn(3, 20, dtype=dtype)
    executable, expected = tw.export(model, x), model(x)
    model[0].weight.zero_()
    (actual,) = executable(x)
    assert_close(to_torch(actual), expected)
    assert executable.op_counts()["ttnn.layer_norm"] == 1
    with pytest.raises(tw.Error, match=r"argument 0 must be \w+\[3, 20\], got \w+\[2, 20\]"):
        executable(x[:2])


def test_export_refuses_what_it_cannot_keep():
    with pytest.raises(tw.Error, match=r"updates running_mean; call eval\(\)"):
        tw.export(nn.BatchNorm1d(3), torch.randn(4, 3))


def test_composites_equal_their_decompositions():
    class Fused(nn.Module):
        def forward(self, x):
            y = F.layer_norm(F.silu(F.gelu(x)), (8,)).softmax(2)
            return F.scaled_dot_product_attention(y, x, x, is_causal=True)

    x = torch.randn(1, 2, 5, 8)
    text = tw.export(Fused(), x).ir("stablehlo")
    whole, dissolved = tw.compile(text), tw.compile(text.replace('composite "t', 'composite "x'))
    assert len(whole.op_counts()) == 5
    assert "ttnn.softmax" not in dissolved.op_counts()
    for executable in (whole, dissolved):
        assert_close(to_torch(executable(x)[0]), Fused()(x))
