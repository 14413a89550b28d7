"""Random chains of ops against eager. They meet fusions and layouts that no one thought to list."""

import math
import random

import pytest
import torch
from checks import assert_close
from tilewright.pytorch.decompositions import decomposition_table
from tilewright.pytorch.graph import CompiledGraph
from tilewright.pytorch.options import Options
from torch._functorch.aot_autograd import aot_function
from torch.nn import functional as F

SIZES = [1, 2, 3, 4, 6, 7, 16, 18, 33, 64]
LARGEST = 200_000


def weight(pool, *shape):
    """Any shape, cut from the one weight that the program takes."""
    count = math.prod(shape)
    return (
        pool.repeat(count // len(pool) + 1)[:count].view(shape)
        if count > len(pool)
        else pool[:count].view(shape)
    )


def random_op(rng, x, earlier, pool):
    axis, other = rng.randrange(x.ndim), rng.randrange(x.ndim)
    size, width = x.shape[axis], rng.choice(SIZES)
    peer = rng.choice([y for y in earlier if y.shape == x.shape])
    factor = rng.choice([d for d in range(1, size + 1) if size % d == 0])
    start, step, window = rng.randrange(size), rng.randint(1, 3), rng.randint(1, 3)
    image = x.reshape(-1, *(1, 1, *x.shape)[-3:])
    groups = rng.choice([1, image.shape[1]])
    features = image.shape[1] // groups
    return rng.choice(
        [
            lambda: x + peer,
            lambda: x * peer.sigmoid(),
            lambda: torch.where(x > peer, x, peer * 0.5),
            lambda: x.tanh(),
            lambda: x + weight(pool, x.shape[-1]),
            lambda: x.transpose(axis, other),
            lambda: x.permute(rng.sample(range(x.ndim), x.ndim)),
            lambda: x.unflatten(axis, (factor, -1)),
            lambda: x.flatten(min(axis, other), max(axis, other)),
            lambda: x[(slice(None),) * axis + (slice(start, None, step),)],
            lambda: x.narrow(axis, start // 2, max(size // 3, 1)),
            lambda: F.interpolate(image, scale_factor=step, mode="nearest"),
            lambda: (
                F.conv_transpose2d(
                    image, weight(pool, image.shape[1], width, window, window), stride=step
                )
                / (image.shape[1] * window**2) ** 0.5
            ),
            lambda: x.flip(axis),
            lambda: x.unsqueeze(axis).repeat_interleave(step, axis),
            lambda: torch.cat([x, peer.narrow(axis, start, size - start) * 2], axis),
            lambda: F.pad(x, (window, step), value=0.25),
            lambda: x.index_select(axis, (weight(pool, width).abs() * 99).long() % size),
            lambda: x.mean(axis, keepdim=True),
            lambda: x - x.amax((axis, other) if axis != other else axis, keepdim=True),
            lambda: x.cumsum(axis) / size,
            lambda: x.softmax(axis) * 3,
            lambda: F.layer_norm(x, x.shape[axis:], eps=0.1),
            lambda: x @ weight(pool, x.shape[-1], width) / x.shape[-1] ** 0.5,
            lambda: F.linear(x, weight(pool, width, x.shape[-1])) / x.shape[-1] ** 0.5,
            lambda: (
                (image @ peer.reshape(image.shape).mT / x.shape[-1]) if image.shape[2] < 99 else x
            ),
            lambda: F.max_pool2d(image, window, step, window // 2),
            lambda: (
                F.conv2d(
                    image,
                    weight(pool, width if groups == 1 else groups, features, window, window),
                    stride=step,
                    padding=window // 2,
                    groups=groups,
                )
                / (features * window**2) ** 0.5
            ),
        ]
    )()


def check_program(seed):
    def function(x, pool):
        rng, values = random.Random(seed), [x]
        for _ in range(rng.randint(2, 12)):
            source = values[-1] if rng.random() < 0.85 else rng.choice(values)
            result = random_op(rng, source, values, pool)
            if result.numel() <= LARGEST and result.ndim <= 5:
                values.append(result)
        return [(value * 2).contiguous() for value in (values[-1], rng.choice(values))]

    rng = random.Random(-seed)
    torch.manual_seed(seed)
    inputs = [torch.randn(rng.choices(SIZES[:-1], k=rng.randint(1, 3))), torch.randn(5000)]

    def compile_graph(graph, _):  # Every other program has its weight frozen.
        return CompiledGraph(graph, Options(strict=True), weights=[1] * (seed % 2))

    actual = aot_function(function, compile_graph, decompositions=decomposition_table())(*inputs)
    for ours, theirs in zip(actual, function(*inputs), strict=True):
        # A result may be the small difference of values near 1.
        assert_close(F.pad(ours, (0, 1), value=1), F.pad(theirs, (0, 1), value=1), 1e-4)


@pytest.mark.parametrize("seed", range(60))
def test_random_program(seed, each_isa):
    check_program(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60, 3000))
def test_many_random_programs(seed):
    check_program(seed)
