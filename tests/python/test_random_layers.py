"""Random products and convolutions, large enough to be blocked, staged and run in strips.

Their values are small whole numbers, so that every sum is exact and rounds as eager's does.
"""

import random

import pytest
import torch
from checks import assert_close
from tilewright.pytorch.decompositions import decomposition_table
from tilewright.pytorch.graph import CompiledGraph
from tilewright.pytorch.options import Options
from torch._functorch.aot_autograd import aot_function
from torch.nn import functional as F

WIDTHS = [1, 3, 7, 16, 24, 49, 64, 65, 100, 197, 256, 530, 1100]


def products(rng, whole):
    batch = rng.choice([(), (), (3,)])
    rows, *widths = rng.choices(WIDTHS, k=4)
    x = whole(*batch, rows * rng.choice([1, 1, 9]), widths[0])
    weights = [whole(*rng.choice([(), batch]), *widths[i : i + 2]) for i in range(2)]
    transposed = [rng.random() < 0.5 for _ in range(3)]
    operands = [
        w.mT.contiguous().mT if t else w for w, t in zip([x, *weights], transposed, strict=True)
    ]

    def function(x, first, second):
        return (x @ first + 1).clamp(-2, 2) @ second

    return function, operands


def convolutions(rng, whole):
    channels = rng.choices(WIDTHS[:-2], k=4)
    layers, weights = [], []
    for index in range(3):
        groups = channels[index] if rng.random() < 0.3 else 1
        channels[index + 1] = groups if groups > 1 else channels[index + 1]
        size = rng.choice([1, 1, 2, 3, 3])
        weights.append(whole(channels[index + 1], channels[index] // groups, size, size))
        layers.append((rng.choice([1, 1, 1, 2]), size // 2, 1, groups))
    x = whole(rng.choice([1, 1, 2]), channels[0], *rng.choices([5, 14, 33, 90], k=2))
    layout = rng.choice([torch.contiguous_format, torch.channels_last])

    def function(x, *weights):
        for weight, settings in zip(weights, layers, strict=True):
            x = F.conv2d(x.round().clamp(-2, 2), weight, None, *settings)
        return x

    return function, [x.contiguous(memory_format=layout), *weights]


def check_layers(seed):
    rng = random.Random(seed)
    dtype = rng.choice(
        [torch.float32, torch.float32, torch.bfloat16, torch.bfloat16, torch.float16]
    )
    function, inputs = rng.choice([products, convolutions])(
        rng, lambda *shape: torch.randint(-1, 2, shape).to(dtype)
    )
    frozen = range(1, len(inputs)) if rng.random() < 0.5 else ()

    def compile_graph(graph, _):
        return CompiledGraph(graph, Options(strict=True), weights=frozen)

    actual = aot_function(function, compile_graph, decompositions=decomposition_table())(*inputs)
    expected = function(*(x.float() for x in inputs)).to(dtype)
    if dtype == torch.float32:  # Winograd's algorithm is not exact.
        assert_close(actual, expected)
    else:
        assert actual.equal(expected)


@pytest.mark.parametrize("seed", range(40))
def test_random_layers(seed, each_isa):
    check_layers(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40, 1000))
def test_many_random_layers(seed):
    torch.set_num_threads(1 + seed % 3)
    check_layers(seed)
