"""What `torch.compile` promises beyond each op's values."""

import copy
import gc
import os
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import tilewright as tw
import torch
from checks import assert_close, assert_matches_eager, compiled, to_torch
from torch import nn
from torch.nn import functional as F


@pytest.fixture(autouse=True)
def inference():
    with torch.no_grad():
        yield


def perceptron():
    return nn.Sequential(nn.Linear(20, 70), nn.GELU(), nn.LayerNorm(70), nn.Linear(70, 5)).eval()


def test_weights_are_read_in_place():
    model, x = perceptron(), torch.randn(3, 20)
    fast = compiled(model)
    fast(x)
    before = tw.statistics().programs
    model[0].weight.data[4, 7] = 50
    assert_close(fast(x), model(x))
    model[3].weight.data = torch.randn(5, 70)
    assert_close(fast(x), model(x))
    assert tw.statistics().programs == before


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


def test_an_op_that_takes_no_symbol_fixes_only_that_one():
    fast = compiled(lambda x: F.adaptive_avg_pool2d(x, (2, 2)), dynamic=True)
    with tw.record() as recording:
        for batch, side in [(3, 4), (5, 4), (5, 8), (7, 8), (9, 4)]:
            x = torch.randn(batch, 6, side, side)
            assert_close(fast(x), F.adaptive_avg_pool2d(x, (2, 2)))
    assert len(recording.executables) == 2


@pytest.mark.parametrize("target", ["n150", "p150"])
def test_a_card_gets_layouts_for_each_size(target):
    model = perceptron()
    fast = compiled(model, dynamic=True, target=target)
    with tw.record() as recording:
        for x in (torch.randn(3, 20), torch.randn(40, 20)):
            assert_close(fast(x), model(x))
    assert "memref<2x3x!ttcore.tile<32x32, f32>, #dram>" in recording.executables[1].ir("ttnn")


def test_strided_inputs_and_outputs():
    x = torch.randn(6, 5, 40)
    for view in (x.permute(2, 0, 1), x[1:, :, ::2], x[:, :1].expand(6, 7, 40)):
        torch.compiler.reset()
        actual, expected = compiled(lambda x: x * 2)(view), view * 2
        assert_close(actual, expected)
        assert actual.stride() == expected.stride()


@pytest.mark.filterwarnings("ignore::tilewright.FallbackWarning")
def test_a_lazily_negated_input():
    x = torch.randn(5, dtype=torch.complex64).conj().imag
    assert_matches_eager(lambda x: x * 2 + 1, x, strict=False)


def test_outputs_alias_as_in_eager():
    def function(x):
        y = x + 1
        x.mul_(2)
        return y[1:], y.T, x[:, 2]

    x = torch.ones(3, 4)
    rows, transposed, column = compiled(function)(x)
    rows.zero_(), column.fill_(7)
    assert transposed.tolist() == [[2, 0, 0]] * 4
    assert x.tolist() == [[2, 2, 7, 2]] * 3


def test_only_the_unsupported_op_falls_back():
    def function(x):
        values, order = (x * 2).sort()
        return values.exp() + order + x

    with pytest.warns(tw.FallbackWarning, match=r"test_torch_compile.py:\d+: aten.sort"):
        recording = assert_matches_eager(function, torch.randn(4, 9), strict=False)
    assert len(recording.executables) == 2
    with pytest.raises(Exception, match=r"test_torch_compile.py:\d+: aten.sort.*no lowering"):
        assert_matches_eager(function, torch.randn(4, 9))


def test_random_ops_use_pytorchs_generator():
    def function(x):
        return torch.rand_like(x) * x + 1

    x = torch.randn(50)
    fast = compiled(function)
    fast(x)
    torch.manual_seed(3)
    actual = fast(x)
    torch.manual_seed(3)
    assert_close(actual, function(x))


@pytest.mark.parametrize("index", [10, -1])
def test_an_index_out_of_range_raises(index):
    fast = compiled(nn.Embedding(10, 4))
    with pytest.raises(IndexError, match="out of range for a dimension of size 10"):
        fast(torch.tensor([3, index]))
    assert fast(torch.tensor([3, 9])).shape == (2, 4)


def test_integer_division_by_zero_raises():
    with pytest.raises(tw.Error, match="divided by zero"):
        compiled(lambda a, b: a // b)(torch.tensor([4, 2]), torch.tensor([1, 0]))


def test_gradients():
    model = nn.Sequential(perceptron(), nn.Tanh())
    twin, x = copy.deepcopy(model), torch.randn(6, 20)
    with torch.enable_grad():
        compiled(model)(x).square().sum().backward()
        twin(x).square().sum().backward()
    for ours, theirs in zip(model.parameters(), twin.parameters(), strict=True):
        assert_close(ours.grad, theirs.grad)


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


def test_threads_share_an_executable():
    model, inputs = perceptron(), torch.randn(32, 300, 20)
    executable = tw.export(model, inputs[0])
    with ThreadPoolExecutor(4) as pool:
        outputs = [to_torch(output) for (output,) in pool.map(executable, inputs)]
    assert_close(torch.stack(outputs), model(inputs))


def test_a_forked_child_runs():
    x = torch.randn(300, 20)
    executable, array = tw.export(perceptron(), x), x.numpy()
    (expected,) = executable(array)
    if (child := os.fork()) == 0:
        os._exit(int((executable(array)[0] != expected).any()))
    assert os.waitpid(child, 0)[1] == 0
