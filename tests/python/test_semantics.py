"""PyTorch's semantics, and the edges where compilers go wrong."""

import platform

import pytest
import tilewright as tw
import torch
from checks import assert_close, assert_matches_eager, compiled, perceptron
from torch import nn
from torch.nn import functional as F

pytestmark = pytest.mark.usefixtures("inference")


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


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_an_image_keeps_its_layout(layout):
    model = nn.Sequential(
        nn.Conv2d(4, 8, 3), nn.GroupNorm(2, 8), nn.Upsample(scale_factor=2), nn.MaxPool2d(2)
    )
    x = torch.randn(2, 4, 9, 9).contiguous(memory_format=layout)
    actual, expected = compiled(model)(x), model(x)
    assert_close(actual, expected)
    assert actual.stride() == expected.stride()


def test_an_output_outlives_the_next_call():
    model, x = perceptron(), torch.randn(5000, 20)
    fast = compiled(model)
    first = fast(x)
    fast(-x)
    assert_close(first, model(x))


def write_cache(cache, position, value):
    cache.index_copy_(1, position, value * 2)
    return cache.sum(1)


def read_then_write(cache, position, value):
    before = cache * 1
    cache.index_copy_(1, position, value)
    return before, cache.sum(1)


def keep_the_update(cache, position, value):
    updated = cache.index_copy(1, position, value)
    cache.copy_(updated)
    return updated[1:]


def write_from_itself(cache, position, value):
    cache.index_copy_(1, position, cache[:, 2:4].flip(0))
    return cache + 1


def write_twice(cache, position, value):
    cache[:, position] = value
    cache[:, position + 1] += 1
    cache[0, :2] = 5
    return cache


@pytest.mark.parametrize(
    "function", [write_cache, read_then_write, keep_the_update, write_from_itself, write_twice]
)
@pytest.mark.parametrize(
    "view",
    [lambda x: x, lambda x: x[:, ::2], lambda x: x.mT.contiguous().mT],
    ids=["dense", "strided", "transposed"],
)
def test_updates_in_place(function, view):
    whole, value = torch.randn(3, 16, 40), torch.randn(3, 2, 40)
    ours, theirs = view(whole.clone()), view(whole.clone())
    fast, results = compiled(function), []
    for position in ([3, 0], [1, 2], [6, 5]):
        results.append(
            [f(x, torch.tensor(position), value) for f, x in [(fast, ours), (function, theirs)]]
        )
    assert_close(ours, theirs)
    torch.testing.assert_close(*zip(*results, strict=True))


def test_a_cache_is_updated_without_a_copy():
    cache, fast = torch.zeros(3, 16, 40), compiled(write_cache)
    arguments = cache, torch.tensor([3]), torch.ones(3, 1, 40)
    fast(*arguments)
    with torch.profiler.profile(profile_memory=True) as profile:
        fast(*arguments)
    assert 0 < max(event.cpu_memory_usage for event in profile.events()) < cache.nbytes


@pytest.mark.filterwarnings("ignore::tilewright.FallbackWarning")
def test_arguments_that_alias():
    def function(a, b):
        a.add_(1)
        return a[:3] * b[:3]

    ours, theirs = torch.arange(9.0), torch.arange(9.0)
    assert_close(compiled(function, strict=False)(ours, ours[2:]), function(theirs, theirs[2:]))
    assert_close(ours, theirs)


def test_autocast():
    model, x = (
        nn.Sequential(nn.Conv1d(3, 4, 1), perceptron(), nn.Softmax(-1)),
        torch.randn(2, 3, 20),
    )
    with torch.autocast("cpu", torch.bfloat16):
        actual, expected = compiled(model)(x), model(x)
    assert expected.dtype == torch.bfloat16
    assert_close(actual, expected)


@pytest.mark.parametrize("freeze", [False, True])
def test_inference_mode(freeze):
    model = perceptron()
    with torch.inference_mode():
        x = torch.randn(3, 20)
        assert_close(compiled(model, freeze=freeze)(x), model(x))
        cache, arguments = torch.zeros(2, 5), (torch.tensor([3]), torch.ones(2, 1))
        assert compiled(write_cache)(cache, *arguments).tolist() == cache[:, 3].tolist() == [2, 2]


@pytest.mark.parametrize("gradients", [False, True])
def test_dropout_under_a_seed(gradients):
    model = nn.Sequential(nn.Dropout(0.3), nn.TransformerEncoderLayer(20, 2, 30), nn.Dropout1d())
    fast, x = compiled(model), torch.randn(4, 3, 20)
    results = []
    for function in (fast, fast, model):
        torch.manual_seed(3)
        with torch.set_grad_enabled(gradients):
            results.append(function(x).detach())
    assert_close(results[0], results[2])
    assert_close(results[1], results[2])


BAD_INDICES = {
    "index": lambda x, i: x[i],
    "gather": lambda x, i: x.gather(0, i),
    "index_select": lambda x, i: x.index_select(0, i),
    "take": lambda x, i: x.take(i),
    "index_put": lambda x, i: x.index_put((i,), x[:2]),
    "index_copy_": lambda x, i: x.index_copy_(0, i, torch.ones(2)),
    "index_add": lambda x, i: x.index_add(0, i, x[:2]),
    "index_fill": lambda x, i: x.index_fill(0, i, 1),
    "scatter": lambda x, i: x.scatter(0, i, 1),
    "scatter_reduce": lambda x, i: x.scatter_reduce(0, i, x, "amax"),
    "cross_entropy": lambda x, i: F.cross_entropy(x.expand(2, -1), i),
    "one_hot": lambda x, i: F.one_hot(i, 5),
}


@pytest.mark.parametrize("name", BAD_INDICES)
def test_an_index_raises_just_where_it_does_in_eager(name):
    function = BAD_INDICES[name]
    fast = compiled(function)
    for value in (4, 5, -1, -5, -6, 2**32 + 1):
        x, index = torch.randn(5), torch.tensor([2, value])
        try:
            expected = function(x.clone(), index)
        except (IndexError, RuntimeError) as error:
            with pytest.raises(type(error)):
                fast(x, index)
        else:
            assert_close(fast(x, index), expected)


def grid(*values, dtype=torch.float32):
    return [
        x.flatten() for x in torch.meshgrid(*[torch.tensor(values, dtype=dtype)] * 2, indexing="ij")
    ]


def assert_same(function, *inputs, **tolerances):
    """Element by element, where `assert_close` would let a small one hide beside a large one."""
    torch.testing.assert_close(
        compiled(function)(*inputs), function(*inputs), equal_nan=True, **tolerances
    )


def divisions(a, b):
    return a // b, a % b, a.fmod(b), a.div(b, rounding_mode="trunc"), a / b, a / 3, a // 0.1


def test_division_rounds_as_in_eager():
    floats = grid(0.0, -0.0, 0.1, 0.3, -0.3, 1, -1, 7, -7.5, 1e9, torch.inf, -torch.inf, torch.nan)
    assert_same(divisions, *floats, rtol=0, atol=0)
    integers = grid(1, -1, 3, -7, 2**24 + 1, -(2**31) - 1, 2**53 + 1, 2**63 - 1, dtype=torch.int64)
    assert_same(divisions, *integers, rtol=0, atol=0)


def test_large_integers_stay_exact():
    def function(a, b):
        steps = torch.arange(2**31 - 2, 2**31 + 2)
        return (
            a * b,
            a + 1 == b,
            a.cumsum(0),
            a.argmax(),
            a.int(),
            a.float(),
            a << 3,
            a >> 9,
            steps * 3,
        )

    values = grid(2**24, 2**24 + 1, 2**31, -(2**31) - 1, 2**53, 2**53 + 1, dtype=torch.int64)
    assert_same(function, *values, rtol=0, atol=0)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="eager leaves this to the CPU")
def test_floats_that_no_integer_holds():
    x = torch.tensor([torch.nan, torch.inf, -torch.inf, 1e20, 3e9, -3e9, 300, -1.5])
    assert_same(lambda x: (x.long(), x.int(), x.short(), x.byte()), x)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic", "area"])
def test_resize_borders(mode):
    def function(x):
        options = [
            {"size": (1, 29)},
            {"size": (7, 3)},
            {"scale_factor": (1.7, 0.6)},
            {"scale_factor": 3},
        ]
        if mode.startswith("bi"):
            options += [{**one, "align_corners": True} for one in options]
        return [F.interpolate(x, mode=mode, **one) for one in options]

    assert_matches_eager(function, torch.randn(1, 2, 7, 11))


def test_ties_and_nan():
    x = torch.tensor([[1.0, 3, 3, 1], [2, torch.nan, 2, torch.nan], [-torch.inf] * 4]).repeat(1, 9)
    assert_same(
        lambda x: (
            *x.max(1),
            *x.min(1),
            x.argmax(0),
            *x.cummin(1),
            x.relu(),
            x.clamp(0, 2),
            x.softmax(1),
            x.round(),
            (x / 2).round(),
        ),
        x,
    )


def test_statistics_around_a_large_mean():
    def function(x):
        return (
            x.var(-1),
            F.group_norm(x, 2),
            F.batch_norm(x, None, None, training=True),
            F.instance_norm(x),
        )

    x = torch.randn(4, 6, 768) + 1000
    for ours, exact in zip(compiled(function)(x), function(x.double()), strict=True):
        assert (ours - exact).abs().max() < 1e-3


def test_long_bf16_sums():
    def function(x):
        return (
            x.sum(),
            x.mean(),
            x.cumsum(0)[-1],
            x @ x,
            x.view(-1, 4).sum(0),
            x.softmax(0).sum(),
            x.norm(),
        )

    x = torch.rand(300_000).bfloat16()
    for ours, exact in zip(compiled(function)(x), function(x.double()), strict=True):
        torch.testing.assert_close(ours.double(), exact, rtol=2**-7, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
def test_activations_do_not_overflow(dtype):
    def function(x):
        functions = [F.silu, F.softplus, F.mish, F.elu, F.logsigmoid, torch.sigmoid, torch.tanh]
        rows = x.view(2, -1)
        return (
            *(f(x) for f in functions),
            F.gelu(x, approximate="tanh"),
            rows.log_softmax(1),
            rows.logsumexp(1),
        )

    x = torch.tensor([20, 88, 89, 104, 1e4, torch.finfo(dtype).max / 4], dtype=dtype)
    assert_same(function, torch.cat([x, -x]))
