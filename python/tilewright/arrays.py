"""Arrays in the form that the C++ library takes."""

import sys
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches NumPy the name "bfloat16")
import numpy as np
from numpy.typing import NDArray

from tilewright._core import Error

Array = NDArray[Any]

_DTYPES = {
    name: np.dtype(name)
    for name in (
        *("bool", "float16", "bfloat16", "float32", "float64"),
        *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    )
}


def is_supported(dtype_name: str) -> bool:
    return dtype_name in _DTYPES


def as_numpy(value: Any) -> Array:
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        if value.dtype == torch.bfloat16:  # NumPy takes it through neither DLPack nor `numpy()`.
            return as_numpy(value.detach().view(torch.int16)).view("bfloat16")
        value = value.numpy(force=True)
    if hasattr(value, "__array__"):
        return np.asarray(value)
    return np.from_dlpack(value)


def as_dense(value: object, kind: str, position: int) -> Array:
    """`value` in row-major order, with NumPy's own object for its element type.

    The bindings call this for an argument that they can't read as it is.
    """
    try:
        array = as_numpy(value)
    except (AttributeError, BufferError, RuntimeError, TypeError) as error:
        raise Error(
            f"{kind} {position} must be a NumPy or DLPack array on the CPU, "
            f"got {type(value).__name__}"
        ) from error
    dtype = _DTYPES.get(array.dtype.name)
    if dtype is None:
        raise Error(f"{kind} {position} has the element type {array.dtype}, which is not supported")
    return np.asarray(array, dtype, order="C").view(dtype)
