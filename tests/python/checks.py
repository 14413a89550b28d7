"""How tests compare Tilewright with PyTorch and NumPy."""

import ml_dtypes
import numpy as np
import tilewright as tw
import torch
from torch import nn
from torch.utils import _pytree as pytree

MLIR_TYPES = {
    "bool": "i1",
    "bfloat16": "bf16",
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
}

# Of the largest reference value. For the 16-bit types it is one unit in the last place.
TOLERANCES = {
    torch.float64: 1e-12,
    torch.float32: 1e-5,
    torch.float16: 2**-10,
    torch.bfloat16: 2**-7,
}


def tensor_type(shape, dtype):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{MLIR_TYPES[np.dtype(dtype).name]}>"


def type_of(array):
    return tensor_type(array.shape, array.dtype)


def program(body, inputs, result):
    """A function of `%a`, `%b`, ... that returns the `%r` of `body`. Types are given as text.

    In the body, `$types` is the signature of an op from all the inputs to the result.
    """
    arguments = ", ".join(f"%{name}: {kind}" for name, kind in zip("abcdef", inputs, strict=False))
    body = body.replace("$types", f"({', '.join(inputs)}) -> {result}")
    return f"func.func @main({arguments}) -> {result} {{\n  {body}\n  return %r : {result}\n}}"


def run(body, inputs, like):
    """Runs `program(body)` on arrays, for a result with the shape and type of `like`."""
    (result,) = tw.compile(program(body, [*map(type_of, inputs)], type_of(like)))(*inputs)
    return result


def assert_computes(body, inputs, expected):
    np.testing.assert_array_equal(run(body, inputs, expected), expected, strict=True)


def to_numpy(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def to_torch(array):
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def assert_close(actual, expected, tolerance=None):
    """Floats within a share of the largest finite expected value, and anything else exactly."""
    if not (isinstance(expected, torch.Tensor) and expected.is_floating_point()):
        torch.testing.assert_close(actual, expected, rtol=0, atol=0)
        return
    finite = expected.nan_to_num(0, 0, 0).abs()
    largest = float(finite.max()) if finite.numel() else 0
    atol = (tolerance or TOLERANCES[expected.dtype]) * largest
    torch.testing.assert_close(actual, expected, rtol=0, atol=atol, equal_nan=True)


def compiled(function, dynamic=False, **options):
    options = {"strict": True, **options}
    return torch.compile(
        function, backend="tilewright", fullgraph=True, dynamic=dynamic, options=options
    )


@torch.no_grad()
def assert_matches_eager(function, *inputs, tolerance=None, **options):
    torch.compiler.reset()
    expected = function(*inputs)
    with tw.record() as recording:
        actual = compiled(function, **options)(*inputs)
    for ours, theirs in zip(pytree.tree_leaves(actual), pytree.tree_leaves(expected), strict=True):
        assert_close(ours, theirs, tolerance)
    return recording


def perceptron():
    return nn.Sequential(nn.Linear(20, 70), nn.GELU(), nn.LayerNorm(70), nn.Linear(70, 5)).eval()
